"""The commands that read a session's conversation."""

from sayso.core.board import Board


class ConversationHandlers:
    """Nothing that they read is stored."""

    def __init__(self, board: Board) -> None:
        self._board = board
