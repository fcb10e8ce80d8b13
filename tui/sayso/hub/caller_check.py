"""Keeps an agent from simply approving itself. It is a guard, not a sandbox."""

from sayso import agents
from sayso.core.board import Board
from sayso.protocol.wire import UserError
from sayso.system import processes


def require_person(board: Board, pid: int) -> None:
    """Raises UserError if the process runs inside a session on the board."""
    lineage = list(processes.lineage(pid))
    if not lineage:
        raise UserError("refused: the process that asked cannot be identified")
    for session in board.sessions.values():
        if session.facts.process in lineage:
            raise UserError(
                f"refused: this runs inside a {agents.title(session.key.agent)} session, "
                "and agents may not answer requests or change Sayso"
            )
