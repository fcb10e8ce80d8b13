"""Keeps an agent from simply approving itself. It is a guard, not a sandbox."""

from sayso import agents
from sayso.core.board import Board
from sayso.protocol.wire import UserError
from sayso.system import namespaces, processes


def require_person(board: Board, pid: int) -> None:
    """Raises UserError if the process runs inside a session on the board, or in another pid namespace."""
    # Read first: a process that still has a lineage afterwards had not exited.
    is_foreign = namespaces.is_foreign(pid)
    lineage = set(processes.lineage(pid))
    for session in board.sessions.values():
        if session.facts.process in lineage or any(request.process in lineage for request in session.pending):
            raise UserError(
                f"refused: this runs inside a {agents.title(session.key.agent)} session, "
                "and agents may not answer requests or change Sayso"
            )
    # In a sandbox, any process may be an agent's: one with no row yet, a sibling or an orphan.
    if is_foreign:
        raise UserError(
            "refused: this runs in another pid namespace than Sayso, as a sandboxed agent does, "
            "and agents may not answer requests or change Sayso. Run it where Sayso runs"
        )
    if not lineage:
        raise UserError("refused: the process that asked cannot be identified")
