"""How the hub's services learn that something has changed, no more often than they can afford."""

import asyncio
import contextlib
import math
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextvars import ContextVar
from typing import Generic, TypeVar

import anyio

T = TypeVar("T")

MIN_INTERVAL = 0.02
MAX_INTERVAL = 0.25
# After this many wake-ups with no rest between them, nobody can follow each, so they come less often.
_FLOOD = 10

_in_batch = ContextVar("in_batch", default=False)


class _Throttle:
    """Wakes those who wait: at once after a quiet spell, and otherwise once for each interval."""

    def __init__(self) -> None:
        self.interval = MIN_INTERVAL
        self.event = anyio.Event()
        self._woke_at = -math.inf
        self._is_scheduled = False
        self._in_a_row = 0

    def schedule(self) -> None:
        if self._is_scheduled:
            return
        self._is_scheduled = True
        elapsed = time.monotonic() - self._woke_at
        self._in_a_row = self._in_a_row + 1 if elapsed < self.interval else 0
        is_flood = self._in_a_row > _FLOOD
        interval = MAX_INTERVAL if is_flood else self.interval
        asyncio.get_running_loop().call_later(max(0.0, interval - elapsed), self._wake)

    def _wake(self) -> None:
        self.event.set()
        self.event = anyio.Event()
        self._woke_at = time.monotonic()
        self._is_scheduled = False


class Changes:
    """One signal for the whole hub. The board and each `Published` value raise it by themselves."""

    def __init__(self) -> None:
        self.count = 0
        # Files publish nothing, so each poll calls these in its thread, and then `recheck`.
        self.disk_checks: list[Callable[[], None]] = []
        self._follower_wakeups = _Throttle()
        self._condition_wakeups = _Throttle()

    def publish(self) -> None:
        """Wakes `follow` and `until`."""
        self.count += 1
        if not _in_batch.get():
            self._follower_wakeups.schedule()
            self._condition_wakeups.schedule()

    @contextlib.contextmanager
    def batch(self) -> Iterator[None]:
        """What this task changes inside is published once, at the end. Other tasks are not held up."""
        token = _in_batch.set(True)
        try:
            yield
        finally:
            _in_batch.reset(token)
            self.publish()

    def recheck(self) -> None:
        """Wakes only `until`."""
        self._condition_wakeups.schedule()

    def set_interval(self, seconds: float) -> None:
        """The least time between two turns of `follow`."""
        self._follower_wakeups.interval = min(MAX_INTERVAL, max(MIN_INTERVAL, seconds))

    async def follow(self) -> AsyncIterator[None]:
        """Yields now, and after each change. A slow follower skips some, and delays nobody."""
        while True:
            # Taken first, so that a change while the follower works is not missed.
            changed = self._follower_wakeups.event
            yield
            await changed.wait()

    async def until(self, condition: Callable[[], object]) -> None:
        """The condition is tried after each change, and after each poll."""
        while not condition():
            await self._condition_wakeups.event.wait()

    async def until_on_disk(self, condition: Callable[[], object]) -> None:
        """For a condition that looks at files. It is tried in a thread: now, and at each poll."""
        is_met = False

        def check() -> None:
            nonlocal is_met
            is_met = is_met or bool(condition())

        await anyio.to_thread.run_sync(check, abandon_on_cancel=True)
        self.disk_checks.append(check)
        try:
            await self.until(lambda: is_met)
        finally:
            self.disk_checks.remove(check)


class Published(Generic[T]):
    """An immutable value that publishes a change whenever it is set to a different one."""

    def __init__(self, changes: Changes, value: T) -> None:
        self._changes = changes
        self._value = value

    @property
    def value(self) -> T:
        return self._value

    @value.setter
    def value(self, value: T) -> None:
        if value != self._value:
            self._value = value
            self._changes.publish()
