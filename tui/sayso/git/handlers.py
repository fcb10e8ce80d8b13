"""The commands about changes."""

from sayso.git.service import GitService


class GitHandlers:
    """Listing a session's changed files, and reading one's diff."""

    def __init__(self, git: GitService) -> None:
        self._git = git
