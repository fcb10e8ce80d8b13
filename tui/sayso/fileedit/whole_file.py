"""Write or remove a file that holds nothing but our content."""

from collections.abc import Callable
from pathlib import Path

from sayso.fileedit.files import Change, SettingsError, read


def plan(path: Path, content: bytes | None, is_ours: Callable[[bytes], bool]) -> Change:
    """Write the file, or with no content remove it. Someone else's file is never touched."""
    before = read(path)
    if before is not None and not is_ours(before):
        if content is None:
            return Change(path, before, before)
        raise SettingsError(path, "is a file that Sayso did not write; move it away first")
    return Change(path, before, content)
