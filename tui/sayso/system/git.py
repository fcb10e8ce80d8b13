"""The branch that a folder is on, without starting git."""

from pathlib import Path

from sayso.system.jsonl import open_regular


def _first_line(path: Path) -> str:
    try:
        with open_regular(path) as file:
            return file.readline(4096).decode(errors="replace").strip()
    except OSError:
        return ""


def branch(folder: str) -> str:
    if not folder.startswith("/"):
        return ""
    for parent in (Path(folder), *Path(folder).parents):
        # In a worktree or a submodule, .git is a file that names the real folder.
        pointer = _first_line(parent / ".git").removeprefix("gitdir: ")
        if head := _first_line(parent / (pointer or ".git") / "HEAD"):
            return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else head[:8]
    return ""
