"""The folders that count as one project."""

from typing import NamedTuple


class Repository(NamedTuple):
    """A git repository. All its paths are resolved."""

    root: str  # the main worktree, or the folder of a bare repository
    trees: tuple[str, ...]  # every worktree
