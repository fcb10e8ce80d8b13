"""The branch that a folder is on, without starting git."""

from pathlib import Path

from sayso.system.jsonl import open_regular

_MAX_LINE_BYTES = 4096
SHORT_HASH_LENGTH = 8
# What the file says where refs are kept in a reftable, which only git can read.
_REFTABLE_HEAD = "ref: refs/heads/.invalid"


def _first_line(path: Path) -> str:
    try:
        with open_regular(path) as file:
            return file.readline(_MAX_LINE_BYTES).decode(errors="replace").strip()
    except OSError:
        return ""


def branch(folder: str) -> str:
    """The branch's name, or the start of the commit's hash if HEAD is detached. Empty if it is not known."""
    if not folder.startswith("/"):
        return ""
    for parent in (Path(folder), *Path(folder).parents):
        # In a worktree or a submodule, .git is a file that names the real folder.
        git_folder = _first_line(parent / ".git").removeprefix("gitdir: ") or ".git"
        head = _first_line(parent / git_folder / "HEAD")
        if head == _REFTABLE_HEAD:
            return ""
        if head.startswith("ref: "):
            return head.removeprefix("ref: refs/heads/")
        if head:
            return head[:SHORT_HASH_LENGTH]
    return ""
