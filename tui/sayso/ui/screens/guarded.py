"""A screen on which a key makes a decision, and so counts only if it was plainly meant."""

import math
from collections.abc import Callable

from textual import events
from textual.worker import WorkType

from sayso.ui.key_guard import SETTLING
from sayso.ui.screens.base import View, key_name

_TOO_SOON = "Key ignored: too soon. Press it again."
_NOT_SHOWN = "Key ignored: the terminal was behind. Press it again."
_UNCONFIRMED = "This terminal does not confirm what it shows. Press it again."
_WORKERS = "until shown"


class GuardedView(View):
    """A subclass calls `arm` once it has drawn its subject, and passes each decision to `guard`."""

    def __init__(self) -> None:
        super().__init__()
        self.pending_key = ""  # it will count unless another follows
        self.repeating = ""  # the label of what has had its first press, on a terminal that never answers
        self._has_subject = False
        self._shown_at: float | None = None
        self._up_to_date_at = math.inf  # when the terminal showed the subject's last change
        self._remark = ""

    def remark(self, text: str) -> None:
        """Show a line about the last key. An empty text takes it away."""
        self._remark = text
        self.sync()

    def ignore(self) -> None:
        is_behind = self._has_subject and self._up_to_date_at == math.inf
        self.remark(_NOT_SHOWN if is_behind else _TOO_SOON)

    # What the terminal has shown

    def arm(self) -> None:
        """Keys count from a moment after the terminal has shown what they decide."""
        self.disarm()
        self._has_subject = True
        self.note_change()

    def disarm(self) -> None:
        self.workers.cancel_group(self, _WORKERS)
        self.repeating = ""
        self._has_subject = False
        self._shown_at = None

    def rearm(self) -> None:
        """The terminal may have shown something else meanwhile."""
        if self._has_subject:
            self.arm()
            self.sync()

    def note_change(self) -> None:
        """What a key would decide has changed, so none counts until the terminal has shown that."""
        if not self._has_subject:
            return
        self._up_to_date_at = math.inf
        if self.app.is_headless:
            self._note_shown(self.model.clock.now())
        elif self.is_active:
            # Not a coroutine, which would warn if the next change cancelled it before it began.
            work: WorkType[None] = self._wait_until_shown
            self.run_worker(work, group=_WORKERS, exclusive=True)

    async def _wait_until_shown(self) -> None:
        self._note_shown(await self.shell.terminal_check.until_shown(self, is_new=self._shown_at is None))

    def _note_shown(self, at: float) -> None:
        self._up_to_date_at = at
        if self._shown_at is None:
            self._shown_at = at
            self.call_after(at + SETTLING - self.model.clock.now(), self._show_armed)
            self._show_armed()

    def _show_armed(self) -> None:
        if self.is_active:
            self.sync()

    def on_screen_suspend(self) -> None:
        self.workers.cancel_group(self, _WORKERS)

    def on_screen_resume(self) -> None:
        self.rearm()

    def on_resize(self) -> None:
        self.note_change()

    @property
    def armed(self) -> bool:
        return self.accepts(self.model.clock.now())

    def accepts(self, at: float) -> bool:
        """Whether a key that was pressed at this time could count."""
        return self._shown_at is not None and at - self._shown_at >= SETTLING

    # Keys and clicks

    def guard(self, key: events.Key | None, label: str, decide: Callable[[], None]) -> None:
        """Decide on a key, once it is clear that the key stands alone. With no key, it was a click."""
        if key is None:
            self._guard_click(label, decide)
        else:
            self._guard_key(key, label, decide)

    def _was_seen(self, at: float) -> bool:
        return self.is_active and self.accepts(at) and self._up_to_date_at <= at

    def _guard_click(self, label: str, decide: Callable[[], None]) -> None:
        guard = self.model.guard
        now = self.model.clock.now()
        # The second half of a double click must not confirm the first.
        guard.note_key("click", now)
        if self._was_seen(now) and guard.is_alone(now):
            self._count_press(label, decide)
        else:
            self.ignore()

    def _guard_key(self, key: events.Key, label: str, decide: Callable[[], None]) -> None:
        guard = self.model.guard
        if not (self._was_seen(key.time) and guard.is_alone(key.time)):
            self.ignore()
            return
        pending_remark = f"{label.capitalize()}… any key cancels"

        def finish() -> None:
            self.pending_key = ""
            if self._remark == pending_remark:
                self.remark("")
            if self._was_seen(key.time) and guard.is_last(key.time):
                self._count_press(label, decide)
            else:
                self.ignore()

        self.pending_key = key_name(key)
        delay = guard.look_ahead()
        if delay >= SETTLING:
            self.remark(pending_remark)
        if delay >= SETTLING and not self.app.is_headless:
            self.run_worker(self._find_clients_then(finish, self.model.clock.now() + delay))
        else:
            self.call_after(delay, finish)

    async def _find_clients_then(self, finish: Callable[[], None], due: float) -> None:
        """After a pause, the key may come from another tmux client. The look-ahead leaves time to ask."""
        await self.shell.terminal_check.find_tmux_clients()
        self.call_after(due - self.model.clock.now(), finish)

    def _count_press(self, label: str, decide: Callable[[], None]) -> None:
        check = self.shell.terminal_check
        if check.is_tmux_stalled():
            self.rearm()
            self.ignore()
        elif check.has_answered or self.app.is_headless or self.repeating == label:
            decide()
        else:
            self.repeating = label
            self.remark(_UNCONFIRMED)
            self.note_change()
