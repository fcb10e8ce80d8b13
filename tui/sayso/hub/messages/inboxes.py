"""Sessions that take messages or interrupts through a plugin or a channel, and so need no keys."""

import contextlib
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager
from typing import TypeVar

from sayso.core.events import SessionKey

Send = Callable[[str], Awaitable[None]]
Stop = Callable[[], Awaitable[None]]
T = TypeVar("T")


class Inboxes:
    """How to send to each such session, and how to stop its turn."""

    def __init__(self) -> None:
        self._senders: dict[SessionKey, Send] = {}
        self._interrupters: dict[SessionKey, Stop] = {}

    def get(self, key: SessionKey) -> Send | None:
        return self._senders.get(key)

    def open(self, key: SessionKey, send: Send) -> AbstractContextManager[None]:
        return _listed(self._senders, key, send)

    def interrupter(self, key: SessionKey) -> Stop | None:
        return self._interrupters.get(key)

    def open_interrupter(self, key: SessionKey, stop: Stop) -> AbstractContextManager[None]:
        return _listed(self._interrupters, key, stop)


@contextlib.contextmanager
def _listed(listing: dict[SessionKey, T], key: SessionKey, value: T) -> Iterator[None]:
    listing[key] = value
    try:
        yield
    finally:
        # A newer one may have taken its place.
        if listing.get(key) is value:
            del listing[key]
