"""Paths as they are shown to the user."""

from pathlib import Path


def tilde(path: str | Path) -> str:
    """The path with ~ for the home folder."""
    text = str(path)
    home = str(Path.home())
    if text == home or text.startswith(home + "/"):
        return "~" + text.removeprefix(home)
    return text
