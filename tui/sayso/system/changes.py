"""Waking all who wait for a change, no more often than they can afford."""

import asyncio
import math
import time

import anyio

# After this many rings with no rest between them, nobody can follow each, so they come less often.
_FLOOD = 10
_FLOOD_PAUSE = 0.25


class Bell:
    def __init__(self, pause: float) -> None:
        self.pause = pause
        self._rung = anyio.Event()
        self._rung_at = -math.inf
        self._due = False
        self._in_a_row = 0

    def next(self) -> anyio.Event:
        """Take this before you look, so that a change while you look is not missed."""
        return self._rung

    def ring(self) -> None:
        """At once after a quiet spell. Otherwise once for each pause."""
        if not self._due:
            self._due = True
            since = time.monotonic() - self._rung_at
            self._in_a_row = self._in_a_row + 1 if since < self.pause else 0
            delay = max(0.0, max(self.pause, _FLOOD_PAUSE * (self._in_a_row > _FLOOD)) - since)
            asyncio.get_running_loop().call_later(delay, self._sound)

    def _sound(self) -> None:
        rung, self._rung, self._rung_at, self._due = self._rung, anyio.Event(), time.monotonic(), False
        rung.set()
