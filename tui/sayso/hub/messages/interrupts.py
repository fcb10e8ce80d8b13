"""Stopping a session's turn."""

from collections.abc import Awaitable, Callable

from sayso.core.board import Board
from sayso.hub.messages.inboxes import Inboxes


class InterruptHandlers:
    """Through the agent's own call where it has one, and otherwise by a key in its pane."""

    def __init__(self, board: Board, inboxes: Inboxes, poll_once: Callable[[], Awaitable[None]]) -> None:
        self._board = board
        self._inboxes = inboxes
        self._poll_once = poll_once
