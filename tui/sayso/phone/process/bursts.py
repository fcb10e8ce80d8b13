"""Keeping what comes together down to one buzz."""

import math
import time

_LENGTH = 30.0
_MAX_MESSAGES = 5
_MAX_IF_EACH_BUZZES = 2


class Bursts:
    """A buzz starts a burst. What follows it is quiet, and past a few messages is held back.

    Quiet messages make a burst too, but that silences nothing.
    """

    def __init__(self, *, can_be_quiet: bool) -> None:
        self._size = _MAX_MESSAGES if can_be_quiet else _MAX_IF_EACH_BUZZES
        self._ends_at = -math.inf
        self._count = 0
        self._began_with_buzz = False

    @property
    def _is_on(self) -> bool:
        return time.monotonic() < self._ends_at

    @property
    def has_buzzed(self) -> bool:
        return self._is_on and self._began_with_buzz

    @property
    def is_full(self) -> bool:
        return self._is_on and self._count >= self._size

    def add(self, *, buzzes: bool) -> None:
        if buzzes or not self._is_on:
            self._began_with_buzz = buzzes
            self._ends_at = time.monotonic() + _LENGTH
            self._count = 0
        self._count += 1

    def end(self) -> None:
        """The user has answered and may put the phone away, so what comes next must buzz."""
        self._ends_at = -math.inf
