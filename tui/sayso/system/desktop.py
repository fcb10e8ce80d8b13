"""Raising the desktop window that a process runs in, on macOS and X11."""

import os
import shutil
import subprocess
import sys

from sayso.system import processes

_TIMEOUT = 3.0


class NoWindow(Exception):
    """The desktop window cannot be raised. The message is for the user."""


def raise_window(pid: int) -> None:
    """Raises NoWindow."""
    lineage = [process.pid for process in processes.lineage(pid)]
    raise_on_platform = _raise_macos_app if sys.platform == "darwin" else _raise_x11_window
    if not raise_on_platform(lineage):
        raise NoWindow("its window cannot be identified")


def _output(*command: str) -> str | None:
    """None if the command fails."""
    try:
        result = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=_TIMEOUT
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return result.stdout if result.returncode == 0 else None


def _succeeds(*command: str) -> bool:
    return _output(*command) is not None


def _raise_macos_app(lineage: list[int]) -> bool:
    # The outermost app: a helper or an interpreter can be a bundle of its own.
    for pid in reversed(lineage):
        arguments = processes.arguments(pid)
        executable = arguments[0] if arguments else ""
        bundle, found, _ = executable.partition(".app/Contents/")
        if found and bundle.startswith("/"):
            return _succeeds("open", "-a", f"{bundle}.app")
    return False


def _raise_x11_window(lineage: list[int]) -> bool:
    if not os.environ.get("DISPLAY"):
        raise NoWindow("there is no X11 display here")
    if not shutil.which("xdotool"):
        raise NoWindow("raising its window needs xdotool")
    for pid in lineage:
        listing = _output("xdotool", "search", "--onlyvisible", "--pid", str(pid)) or ""
        windows = listing.split()
        if len(windows) > 1:
            return False  # of one terminal program's several windows, nothing says which is meant
        if windows:
            return _activate_x11_window(windows[0])
    return False


def _activate_x11_window(window: str) -> bool:
    if _succeeds("xdotool", "windowactivate", window):
        return True
    return _succeeds("xdotool", "windowraise", window, "windowfocus", window)
