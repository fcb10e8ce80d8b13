"""A hub inside a view's own process."""

import contextlib
import os
from collections.abc import AsyncIterator, Sequence
from functools import partial

from sayso.client.link import Link, LocalHub
from sayso.hub import listener
from sayso.protocol.snapshot import MessageView
from sayso.storage import paths


def link(wait: float | None = None, hosts: tuple[str, ...] = ()) -> Link:
    """A link that runs the hub itself whenever the socket is free."""
    return Link(wait, hosts, start_hub=_start_hub)


@contextlib.asynccontextmanager
async def _start_hub(
    wait: float | None, hosts: tuple[str, ...], messages: Sequence[MessageView]
) -> AsyncIterator[LocalHub]:
    listener.require_free(paths.socket())
    # Imported late, because a view that only attaches needs none of it.
    from sayso.hub import server

    async with server.running(wait, hosts) as hub:
        hub.outbox.inherit(messages)
        yield LocalHub(partial(hub.dispatcher.run, pid=os.getpid()), hub.publisher.snapshots())
