"""Zooming the pane that this process runs in. All of it blocks, so it runs in a thread."""

import contextlib
import threading
from typing import NamedTuple

from sayso.tmux.panes import Pane
from sayso.tmux.server import TmuxError, own_pane, own_server, run


class _Layout(NamedTuple):
    is_zoomed: bool
    is_alone: bool  # in its window
    has_a_pane_beside: bool


def _own_pane() -> Pane:
    server = own_server()
    pane = own_pane()
    if not (server and pane):
        raise TmuxError("Sayso is not running in a tmux pane")
    return Pane(server, pane)


def _layout(pane: Pane) -> _Layout:
    zoomed, active, panes, width, window_width = pane.facts(
        "window_zoomed_flag", "pane_active", "window_panes", "pane_width", "window_width"
    )
    # The flag is the window's, and the pane that is zoomed is its active one.
    return _Layout(zoomed == "1" and active == "1", panes == "1", int(width) < int(window_width))


def _toggle(pane: Pane) -> None:
    run(pane.server, "resize-pane", "-Z", "-t", pane.id)


class Zoom:
    """The pane's zoom. One that the user made in tmux is never undone unasked."""

    def __init__(self) -> None:
        self.is_ours = False
        self.would_widen = False
        self._lock = threading.Lock()

    def refresh(self) -> None:
        with self._lock, contextlib.suppress(TmuxError):
            layout = _layout(_own_pane())
            self.would_widen = layout.has_a_pane_beside
            if not layout.is_zoomed:
                self.is_ours = False

    def toggle(self) -> None:
        """Raises TmuxError."""
        with self._lock:
            pane = _own_pane()
            layout = _layout(pane)
            if layout.is_alone:
                raise TmuxError("Sayso's pane already fills its window")
            _toggle(pane)
            self.is_ours = not layout.is_zoomed

    def undo(self) -> None:
        with self._lock, contextlib.suppress(TmuxError):
            if self.is_ours and _layout(_own_pane()).is_zoomed:
                _toggle(_own_pane())
            self.is_ours = False
