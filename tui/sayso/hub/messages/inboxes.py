"""Sessions that take messages through a plugin or a channel, and so need no paste."""

import contextlib
from collections.abc import Awaitable, Callable, Iterator

from sayso.core.events import SessionKey

Send = Callable[[str], Awaitable[None]]


class Inboxes:
    """How to send to each such session."""

    def __init__(self) -> None:
        self._senders: dict[SessionKey, Send] = {}

    def get(self, key: SessionKey) -> Send | None:
        return self._senders.get(key)

    @contextlib.contextmanager
    def open(self, key: SessionKey, send: Send) -> Iterator[None]:
        self._senders[key] = send
        try:
            yield
        finally:
            # A newer one may have taken its place.
            if self._senders.get(key) is send:
                del self._senders[key]
