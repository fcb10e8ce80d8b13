"""Showing toasts, and taking them away by the model's clock."""

from textual.notifications import Notification, Notify, SeverityLevel

from sayso.core.text import visible
from sayso.ui.model import TOAST_DURATION, ModelApp

# Textual's own timer follows the real time, so it is set never to run out.
_A_YEAR = 365 * 86400.0


class Toaster:
    """Shows each toast for a while, and none twice at once."""

    def __init__(self, app: ModelApp) -> None:
        self._app = app
        self._showing: set[str] = set()

    def show(self, text: str, *, error: bool = False, seconds: float = TOAST_DURATION) -> None:
        if text in self._showing:
            return
        severity: SeverityLevel = "warning" if error else "information"
        toast = Notification(visible(text), severity=severity, timeout=_A_YEAR, markup=False)
        self._showing.add(text)
        self._app.post_message(Notify(toast))
        self._app.model.clock.set_timer(self._app, seconds, lambda: self._expire(toast, text))

    def _expire(self, toast: Notification, text: str) -> None:
        # Given a toast that has run out, Textual removes it.
        toast.timeout = 0
        self._app.post_message(Notify(toast))
        self._showing.discard(text)
        if not self._showing:
            # It leaves each one's empty holder behind.
            for screen in self._app.screen_stack:
                screen.query("ToastHolder").remove()
        # Cards and the companion draw the text themselves.
        self._app.sync()
