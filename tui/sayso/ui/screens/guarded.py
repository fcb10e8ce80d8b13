"""A screen on which a key makes a decision, and so counts only if it was plainly meant."""

from collections.abc import Callable

from textual import events

from sayso.ui.key_guard import SETTLING
from sayso.ui.screens.base import View, key_name

_TOO_SOON = "Key ignored: too soon. Press it again."


class GuardedView(View):
    """A subclass calls `arm` once its subject is on screen, and passes each decision to `guard`."""

    def __init__(self) -> None:
        super().__init__()
        self.pending_key = ""  # it will count unless another follows
        self._shown_at: float | None = None
        self._remark = ""

    def remark(self, text: str) -> None:
        """Show a line about the last key. An empty text takes it away."""
        self._remark = text
        self.sync()

    def ignore(self) -> None:
        self.remark(_TOO_SOON)

    def arm(self) -> None:
        """Keys count from a moment after what they decide is on screen."""
        self._shown_at = self.model.clock.now()
        self.call_after(SETTLING, self._show_armed)
        self.sync()

    def disarm(self) -> None:
        self._shown_at = None

    def _show_armed(self) -> None:
        if self.is_active:
            self.sync()

    @property
    def armed(self) -> bool:
        return self.accepts(self.model.clock.now())

    def accepts(self, at: float) -> bool:
        """Whether a key that was pressed at this time could count."""
        return self._shown_at is not None and at - self._shown_at >= SETTLING

    def guard(self, key: events.Key | None, label: str, decide: Callable[[], None]) -> None:
        """Decide on a key, once it is clear that the key stands alone. With no key, it was a click."""
        if key is None:
            self._guard_click(decide)
        else:
            self._guard_key(key, label, decide)

    def _guard_click(self, decide: Callable[[], None]) -> None:
        guard = self.model.guard
        now = self.model.clock.now()
        # The second half of a double click must not confirm the first.
        guard.note_key("click", now)
        if self.is_active and self.armed and guard.is_alone(now):
            decide()
        else:
            self.ignore()

    def _guard_key(self, key: events.Key, label: str, decide: Callable[[], None]) -> None:
        guard = self.model.guard
        if not (self.accepts(key.time) and guard.is_alone(key.time)):
            self.ignore()
            return
        shown_at = self._shown_at
        pending_remark = f"{label.capitalize()}… any key cancels"

        def finish() -> None:
            self.pending_key = ""
            if self._remark == pending_remark:
                self.remark("")
            shows_the_same = self.is_active and self.armed and self._shown_at == shown_at
            if shows_the_same and guard.is_last(key.time):
                decide()
            else:
                self.ignore()

        self.pending_key = key_name(key)
        delay = guard.look_ahead()
        if delay >= SETTLING:
            self.remark(pending_remark)
        self.call_after(delay, finish)
