"""The time, as the screens see it. Tests put in a clock that only they move."""

import asyncio
import time
from collections.abc import Callable
from typing import Protocol

from textual.message_pump import MessagePump


class Timer(Protocol):
    """A call that is due later."""

    def cancel(self) -> None: ...


class UiClock:
    """Monotonic seconds, on the same scale as the `time` of Textual's events."""

    def now(self) -> float:
        return time.monotonic()

    def schedule(self, delay: float, callback: Callable[[], object]) -> Timer:
        # Not Textual's timer, which never fires if the process is held up for `delay` as it starts.
        return asyncio.get_running_loop().call_later(delay, callback)

    def set_timer(self, owner: MessagePump, delay: float, callback: Callable[[], object]) -> Timer:
        """Run the callback among its owner's messages, unless the owner has closed by then."""
        return self.schedule(delay, lambda: owner.call_later(callback))
