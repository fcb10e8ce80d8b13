"""Keeping each session's working tree up to date."""

from sayso.core.board import Board
from sayso.core.events import SessionKey
from sayso.protocol.diffs import TreeView
from sayso.system.changes import Changes, Published


class GitService:
    """Runs git when something happens in a session, and never on a timer."""

    def __init__(self, changes: Changes, board: Board) -> None:
        self.trees: Published[dict[SessionKey, TreeView]] = Published(changes, {})

    async def run(self) -> None:
        pass
