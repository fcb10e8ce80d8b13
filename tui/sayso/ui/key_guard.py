"""Telling a key that was meant as an answer from typing, a paste or a key held down."""

import math
from dataclasses import dataclass

# An answer has this much silence before it and after it. The letters of a word come closer together.
SETTLING = 0.35
# Once there has been typing, a shorter gap may be one between words.
TYPING_PAUSE = 1.0
# For this long after working a card, the user is taken to be reading, and the next key need not wait.
ATTENTION = 3.0
# The characters of a paste without brackets come closer together than this.
_PASTE_GAP = 0.012
# A held key starts to repeat within the delay, so its first repeat looks like a new press.
# Later repeats come within the gap.
_REPEAT_DELAY = 0.8
_REPEAT_GAP = 0.12


@dataclass(frozen=True, slots=True)
class _KeyPress:
    key: str
    at: float


_NO_PRESS = _KeyPress("", -math.inf)


class KeyGuard:
    """Remembers recent input. It sees every key and paste, on any screen, before the screens do."""

    def __init__(self) -> None:
        self._last = _NO_PRESS
        self._previous = _NO_PRESS
        self._typed_at = -math.inf
        self._attended_at = -math.inf

    def note_key(self, key: str, at: float) -> None:
        self._previous = self._last
        self._last = _KeyPress(key, at)

    def note_typing(self, at: float) -> None:
        """A character came that means nothing here, so the user may think that another pane has the keys."""
        self._typed_at = at
        self.lose_attention()

    def note_attention(self, at: float) -> None:
        """The user did something that only a reader of the card would do."""
        if at - self._typed_at >= ATTENTION:
            self._attended_at = at

    def lose_attention(self) -> None:
        self._attended_at = -math.inf

    def quiet_for(self, now: float) -> float:
        return now - self._last.at

    def is_amid_typing(self, at: float) -> bool:
        return at - self._typed_at < TYPING_PAUSE

    def is_last(self, at: float) -> bool:
        """Whether no key has come since the one that was pressed at this time."""
        return self._last.at <= at

    def is_alone(self, at: float) -> bool:
        """Whether no typing came just before the key that was pressed at this time, or since."""
        follows_a_pause = at - self._previous.at >= SETTLING
        return follows_a_pause and self.is_last(at) and not self.is_amid_typing(at)

    def is_repeat(self) -> bool:
        """Whether the last key came as fast as those of a held key, or of a paste."""
        return self._last.at - self._previous.at < _REPEAT_GAP

    def look_ahead(self) -> float:
        """How long to wait for a further key, which would show that the last was no answer."""
        if not self._is_reading():
            return SETTLING
        if self._may_be_held():
            return _REPEAT_GAP
        return _PASTE_GAP

    def _is_reading(self) -> bool:
        is_recent = self._last.at - self._attended_at < ATTENTION
        no_key_in_between = self._previous.at <= self._attended_at
        return is_recent and no_key_in_between

    def _may_be_held(self) -> bool:
        is_same_key = self._last.key == self._previous.key
        return is_same_key and self._last.at - self._previous.at < _REPEAT_DELAY
