"""Keeping the screen right when the terminal stops reading or is resized, or the process was stopped."""

import contextlib
import signal
import sys
import termios
from types import FrameType

import anyio
from textual import events
from textual.geometry import Offset

from sayso.ui import textual_compat
from sayso.ui.clock import Timer
from sayso.ui.key_guard import Stroke
from sayso.ui.model import ModelApp
from sayso.ui.screens.guarded import GuardedView
from sayso.ui.terminal_queries import is_function_key

_MAX_QUEUED_WRITES = 60
_STALL_POLL_INTERVAL = 0.25
_RESIZE_DEBOUNCE = 0.05
_BRACKETED_PASTE_ON = "\x1b[?2004h"


class TerminalWatcher:
    """Draws the whole screen again whenever the terminal may no longer show what was sent to it."""

    def __init__(self, app: ModelApp) -> None:
        self.is_stalled = False
        self._app = app
        self._resize_timer: Timer | None = None
        self._is_suspended = False

    def _redraw(self) -> None:
        screen = self._app.screen
        size = self._app.size
        if screen.outer_size != size:
            # Textual passes a resize on with a timer, which a busy machine can make it skip.
            screen.post_message(events.Resize(size, size))
        screen.refresh(layout=True)

    def _rearm(self) -> None:
        if isinstance(self._app.screen, GuardedView):
            self._app.screen.rearm()

    def start(self) -> None:
        """Call this once Textual has set the terminal up."""
        self._watch_signals()
        # So that a later silence is known for a stall, and not taken for a terminal that cannot answer.
        self._app.terminal_check.ask()

    def note_reply(self, reply: events.CursorPosition) -> None:
        if is_function_key(Offset(reply.x, reply.y)):
            self._app.model.guard.press("f3", Stroke.OTHER, reply.time)
            return
        check = self._app.terminal_check
        had_answered = check.has_answered
        check.note_reply(reply)
        if check.has_answered and not had_answered:
            self._rearm()  # it was armed without proof

    # A terminal that stops reading

    def check_output(self) -> None:
        """Pause drawing while output piles up."""
        # Each time, since Textual makes a new queue after Ctrl+Z.
        textual_compat.never_block_on_output(self._app)
        if self._has_backlog() and not self.is_stalled:
            self.is_stalled = True
            self._app.run_worker(self._pause_drawing())

    def _has_backlog(self) -> bool:
        return textual_compat.queued_writes(self._app) > _MAX_QUEUED_WRITES

    async def _pause_drawing(self) -> None:
        with self._app.batch_update(), self._app.terminal_check.waiting():
            while self._has_backlog():
                await anyio.sleep(_STALL_POLL_INTERVAL)
        self.is_stalled = False
        # What is on screen is out of date, and so is any key that was pressed at it.
        model = self._app.model
        model.guard.press("", Stroke.TEXT, model.clock.now())
        self._redraw()

    # Resizes

    def note_resize(self) -> None:
        """Two quick resizes can end at the old size. Textual then draws nothing, but the text was cropped."""
        if self._resize_timer:
            self._resize_timer.cancel()
        self._resize_timer = self._app.model.clock.set_timer(self._app, _RESIZE_DEBOUNCE, self._redraw)

    # A stopped process

    def _watch_signals(self) -> None:
        """Let Textual resume only if it suspended.

        It takes every SIGCONT for the end of a Ctrl+Z. After SIGSTOP it would start a second reader of the
        keys, which can hang on quitting, and would forget the terminal modes that it has to restore.
        """
        suspend = signal.getsignal(signal.SIGTSTP)
        resume = signal.getsignal(signal.SIGCONT)
        if not (callable(suspend) and callable(resume) and sys.stdin.isatty()):
            return
        raw_modes = termios.tcgetattr(sys.stdin)

        def on_suspend(number: int, frame: FrameType | None) -> None:
            self._is_suspended = True
            suspend(number, frame)

        def on_continue(number: int, frame: FrameType | None) -> None:
            if self._is_suspended:
                resume(number, frame)
            elif self._app.is_running:
                # A shell may have used the terminal meanwhile. In the background, this stops until `fg`.
                with contextlib.suppress(termios.error):
                    termios.tcsetattr(sys.stdin, termios.TCSANOW, raw_modes)
                    self._app.call_later(self._on_resumed)

        self._app.app_resume_signal.subscribe(self._app, lambda _: self._on_resumed())
        signal.signal(signal.SIGTSTP, on_suspend)
        signal.signal(signal.SIGCONT, on_continue)

    def _on_resumed(self) -> None:
        self._is_suspended = False
        # A shell turns this off, and gets the signal of any resize in our place.
        textual_compat.write_to_terminal(self._app, _BRACKETED_PASTE_ON)
        signal.raise_signal(signal.SIGWINCH)
        self._redraw()
        self._rearm()
