"""What one agent may ask about another, through the MCP server."""

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from sayso import agents
from sayso.core.board import Board
from sayso.core.events import SessionKey
from sayso.core.jsonio import Json, text
from sayso.core.session import Session
from sayso.core.text import one_line, visible
from sayso.hub import session_detail
from sayso.hub.operations import Operations
from sayso.protocol import snapshot_builder
from sayso.protocol.snapshot import project_name
from sayso.protocol.wire import UserError
from sayso.system import processes

if TYPE_CHECKING:
    from sayso.hub.hub import Hub

OPERATIONS = Operations()

MOST_HOPS = 10
LONGEST_MESSAGE = 8000
_SHORTEST_PREFIX = 6
_OFF = "{} is turned off. Only the user can turn it on, in Sayso's settings under MCP server."


@dataclass(frozen=True, slots=True)
class _Chain:
    """The messages in a row that a session has had a part in."""

    hops: int
    turns: int  # a turn beyond this many was begun by a person


_chains = WeakKeyDictionary[Session, _Chain]()


def _chain(session: Session) -> _Chain:
    chain = _chains.get(session)
    return chain if chain and session.turns <= chain.turns else _Chain(0, session.turns)


def _callers(board: Board, pid: int) -> list[Session]:
    """The sessions that this process may be working for: one, unless an agent runs several in one process."""
    for process in processes.lineage(pid):
        if sessions := [each for each in board.sessions.values() if each.facts.process == process]:
            return [each for each in sessions if each.open_calls()] or sessions
    return []


def _named(board: Board, message: Json) -> Session:
    name = text(message, "session").strip()
    found = [session for key, session in board.sessions.items() if name in (str(key), key.id)]
    if not found and len(name) >= _SHORTEST_PREFIX:
        found = [
            each
            for key, each in board.sessions.items()
            if key.id.startswith(name) or str(key).startswith(name)
        ]
    if len(found) != 1:
        which = "several sessions match" if found else "there is no session"
        raise UserError(f"{which} {one_line(name, 60)!r}; give an id from list_sessions")
    return found[0]


def listing(board: Board, pid: int, *, with_content: bool) -> list[dict[str, object]]:
    callers = [session.key for session in _callers(board, pid)]
    rows = []
    for view in snapshot_builder.snapshot(board).sessions:
        key = SessionKey(view.agent, view.session_id)
        row: dict[str, object] = {
            "id": str(key),
            "agent": view.agent,
            "project": view.project,
            "folder": view.cwd,
            "state": view.state,
            "seconds_in_state": round(max(0.0, time.time() - view.since)),
            "blocked": view.blocked,
            "turn_ended": view.turn_ended,
            "subagents": view.subagents,
            "you": callers == [key],
        }
        # These two quote prompts, commands and replies.
        rows.append(row | ({"title": view.title, "activity": view.activity} if with_content else {}))
    return rows


@OPERATIONS.open("peer_sessions")
async def _sessions(hub: "Hub", message: Json) -> object:
    hub.reload()
    return listing(hub.board, message["pid"], with_content=hub.config.mcp_replies)


@OPERATIONS.open("peer_session")
async def _session(hub: "Hub", message: Json) -> object:
    hub.reload()
    session = _named(hub.board, message)
    rows = listing(hub.board, message["pid"], with_content=hub.config.mcp_replies)
    row = next((row for row in rows if row["id"] == str(session.key)), {"id": str(session.key)})
    detail = await session_detail.of_session(session, tokens=True)
    shared = ("model", "branch", "tokens", "context_used", "context_window")
    return row | {name: getattr(detail, name) for name in shared}


@OPERATIONS.open("peer_reply")
async def _reply(hub: "Hub", message: Json) -> object:
    hub.reload()
    if not hub.config.mcp_replies:
        raise UserError(_OFF.format("Reading replies"))
    session = _named(hub.board, message)
    reply = session.reply
    if reply is None:
        raise UserError("Sayso has seen no reply from that session yet")
    return {
        "id": str(session.key),
        "seconds_ago": round(max(0.0, time.time() - reply.at)),
        "from_an_earlier_turn": session.prompted_at > reply.at,
        "reply": (await session_detail.of_session(session, tokens=False)).reply,
    }


def _body(given: str) -> str:
    body = visible(given.replace("\r\n", "\n").strip())
    if not body:
        raise UserError("the message is empty")
    if len(body) > LONGEST_MESSAGE:
        raise UserError(f"the message is over {LONGEST_MESSAGE} characters; put it in a file and name that")
    if any(line.lstrip().startswith(("/", "!")) for line in body.split("\n")):
        raise UserError(
            "no line may start with / or !, which agents take for a command; put a path in backticks"
        )
    return body


def _sender(callers: list[Session]) -> str:
    if not callers:
        return "a program that is no session on the board"
    first = callers[0]
    if len(callers) > 1:
        return f"one of {len(callers)} {agents.title(first.key.agent)} sessions"
    project = project_name(first.facts.project or first.facts.cwd or "")
    return one_line(f"{agents.title(first.key.agent)} in {project[:60]} ({first.key})")


@OPERATIONS.open("peer_message")
async def _message(hub: "Hub", message: Json) -> object:
    hub.reload()
    if not hub.config.mcp_messages:
        raise UserError(_OFF.format("Sending messages"))
    target, callers = _named(hub.board, message), _callers(hub.board, message["pid"])
    if callers == [target]:
        raise UserError("that session is you")
    body = _body(text(message, "text"))
    # Where the sender is not certain, the count is the receiver's.
    counted = callers[0] if len(callers) == 1 else target
    hops = _chain(counted).hops + 1
    if hops > MOST_HOPS:
        hub.notice(f"Stopped a message from {_sender(callers)}: agents have sent {MOST_HOPS} in a row.")
        raise UserError(f"agents have sent {MOST_HOPS} messages in a row. Stop, and report to the user")
    head = f"From {_sender(callers)}, through Sayso. An agent wrote this, not the user."
    hub.outbox.post(target.key, f"[{head} Hop {hops} of {MOST_HOPS}.]\n{body}")
    _chains[counted] = _Chain(hops, _chain(counted).turns)
    _chains[target] = _Chain(hops, _chain(target).turns + 1)
    return {"queued_for": str(target.key), "hops_left": MOST_HOPS - hops}
