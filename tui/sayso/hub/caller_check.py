"""Keeps an agent from simply approving itself. It is a guard, not a sandbox."""

import contextlib
import os

import psutil

from sayso import agents
from sayso.core.board import Board
from sayso.core.events import Process
from sayso.protocol.wire import UserError
from sayso.system import namespaces, processes


def require_person(board: Board, pid: int) -> None:
    """Raises UserError if the process runs inside a session on the board, or in another pid namespace."""
    # Read first: a process that still has a lineage afterwards had not exited.
    is_foreign = namespaces.is_foreign(pid)
    lineage = list(processes.lineage(pid))
    for session in board.sessions.values():
        if any(map(session.has_process, lineage)):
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
    if not lineage or _has_unread_parent(lineage[-1]):
        raise UserError("refused: the process that asked cannot be identified")


def _has_unread_parent(eldest: Process) -> bool:
    """Whether an error cut the lineage short. Other users' processes may be hidden, and are no agents."""
    try:
        parent = psutil.Process(eldest.pid).ppid()
    except processes.ERRORS:
        return True
    with contextlib.suppress(*processes.ERRORS):
        return parent > 1 and psutil.Process(parent).uids().real == os.getuid()
    return False
