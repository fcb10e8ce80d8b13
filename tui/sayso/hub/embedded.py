"""A hub inside a view's own process. It has a thread and an event loop to itself, so no screen delays it."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import CancelledError
from functools import partial

import anyio
from anyio.from_thread import BlockingPortal, start_blocking_portal

from sayso.client.link import Link, LocalHub
from sayso.core.jsonio import Json
from sayso.hub import listener
from sayso.protocol.snapshot import Snapshot
from sayso.storage import paths


def link(wait: float | None = None, hosts: tuple[str, ...] = ()) -> Link:
    """A link that runs the hub itself whenever the socket is free."""
    made: Link = Link(wait, hosts, start_hub=partial(_start_hub, lambda: made.is_attended()))
    return made


@contextlib.asynccontextmanager
async def _start_hub(
    is_attended: Callable[[], bool],
    wait: float | None,
    hosts: tuple[str, ...],
    last: Snapshot,
) -> AsyncIterator[LocalHub]:
    listener.require_free(paths.socket())
    with start_blocking_portal(name="hub") as portal:
        hub = _ThreadedHub(portal, is_attended, wait, hosts, last)
        try:
            await hub.until_news()
            yield LocalHub(hub.call, hub.snapshots())
        finally:
            hub.stop()


class _ThreadedHub:
    """Only commands, results and snapshots pass between the two threads. All are immutable."""

    # These exist once the hub has started.
    _dispatch: Callable[[Json], Awaitable[object]]
    _latest: Snapshot

    def __init__(
        self,
        portal: BlockingPortal,
        is_attended: Callable[[], bool],
        wait: float | None,
        hosts: tuple[str, ...],
        last: Snapshot,
    ) -> None:
        self._portal = portal
        self._is_attended = is_attended
        self._view_loop = asyncio.get_running_loop()
        self._has_news = anyio.Event()
        self._running = portal.start_task_soon(self._run, wait, hosts, last)
        self._running.add_done_callback(lambda _: self._wake_view())

    # In the view's thread

    async def call(self, message: Json) -> object:
        return await asyncio.wrap_future(self._portal.start_task_soon(self._dispatch, message))

    async def snapshots(self) -> AsyncIterator[Snapshot]:
        """A view that was busy skips to the latest."""
        while True:
            self._has_news = anyio.Event()
            yield self._latest
            await self.until_news()

    async def until_news(self) -> None:
        """Wait for a snapshot. Raises what stopped the hub, or kept it from starting."""
        if not self._running.done():
            await self._has_news.wait()
        if self._running.done():
            self._running.result()

    def stop(self) -> None:
        """Blocks until the hub has closed, so that nothing can cut that short. Raises what went wrong."""
        self._portal.call(self._portal.stop, True)
        with contextlib.suppress(CancelledError):
            self._running.result()

    # In the hub's thread

    async def _run(self, wait: float | None, hosts: tuple[str, ...], last: Snapshot) -> None:
        # Imported late, because a view that only attaches needs none of it.
        from sayso.hub import server

        async with server.running(wait, hosts) as hub:
            hub.inherit(last)
            hub.viewers.is_own_view_attended = self._is_attended
            self._dispatch = partial(hub.dispatcher.run, pid=os.getpid())
            async for snapshot in hub.publisher.snapshots():
                self._latest = snapshot
                self._wake_view()

    def _wake_view(self) -> None:
        self._view_loop.call_soon_threadsafe(lambda: self._has_news.set())
