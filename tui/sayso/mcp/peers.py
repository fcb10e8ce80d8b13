"""Sessions as other agents see them, and which of them is asking."""

import time

from sayso.core.board import Board
from sayso.core.events import SessionKey
from sayso.core.session import Session
from sayso.core.text import one_line
from sayso.protocol import snapshot_builder
from sayso.protocol.results import PeerSession
from sayso.protocol.wire import UserError
from sayso.system import processes

_MIN_PREFIX = 6


def calling_sessions(board: Board, pid: int) -> list[Session]:
    """The sessions that this process may be working for: one, unless an agent runs several in one process."""
    for process in processes.lineage(pid):
        sessions = [session for session in board.sessions.values() if session.has_process(process)]
        if sessions:
            in_a_call = [session for session in sessions if session.open_calls()]
            return in_a_call or sessions
    return []


def find(board: Board, name: str) -> Session:
    """By its id, with or without its agent, or by the start of that. Raises UserError."""
    name = name.strip()
    keys = [key for key in board.sessions if name in (str(key), key.id)]
    if not keys and len(name) >= _MIN_PREFIX:
        keys = [key for key in board.sessions if key.id.startswith(name) or str(key).startswith(name)]
    if len(keys) != 1:
        problem = "several sessions match" if keys else "there is no session"
        raise UserError(f"{problem} {one_line(name, 60)!r}; give an id from list_sessions")
    return board.sessions[keys[0]]


def listing(board: Board, pid: int, *, with_content: bool) -> list[PeerSession]:
    callers = [session.key for session in calling_sessions(board, pid)]
    rows = []
    for view in snapshot_builder.snapshot(board).sessions:
        if view.dead:
            continue
        key = SessionKey(view.agent, view.session_id)
        row = PeerSession(
            id=str(key),
            agent=view.agent,
            project=view.project,
            folder=view.cwd,
            state=view.state,
            seconds_in_state=round(max(0.0, time.time() - view.since)),
            blocked=view.blocked,
            turn_ended=view.turn_ended,
            subagents=view.subagents,
            you=callers == [key],
        )
        if with_content:
            row["title"] = view.title
            row["activity"] = view.activity
        rows.append(row)
    return rows
