"""The hub's side of the MCP server: what one agent may ask about another."""

import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple, Protocol
from weakref import WeakKeyDictionary

from sayso import agents
from sayso.config.schema import Config
from sayso.core.board import Board
from sayso.core.events import SessionKey
from sayso.core.session import Session
from sayso.core.text import one_line, visible
from sayso.mcp import peers
from sayso.protocol import commands
from sayso.protocol.handler import Caller, handles
from sayso.protocol.results import PeerMessageSent, PeerReply, PeerSession, PeerSessionDetail, SessionDetail
from sayso.protocol.snapshot import project_name
from sayso.protocol.wire import UserError
from sayso.system import namespaces

MAX_HOPS = 10
MAX_MESSAGE_LENGTH = 8000
_TURNED_OFF = "{} is turned off. Only the user can turn it on, in Sayso's settings under MCP server."


class _ReadDetail(Protocol):
    async def __call__(self, session: Session, *, tokens: bool = False) -> SessionDetail: ...


class _Chain(NamedTuple):
    """The messages in a row that a session has had a part in."""

    hops: int
    turns: int  # a turn beyond this many was started by a person, which ends the chain


class PeerHandlers:
    """Replies and messages are off until the user turns them on. Nothing here answers a request."""

    def __init__(
        self,
        board: Board,
        current_config: Callable[[], Awaitable[Config]],
        read_detail: _ReadDetail,
        post_message: Callable[[SessionKey, str], object],
        notify: Callable[[str], None],
    ) -> None:
        self._board = board
        self._current_config = current_config
        self._read_detail = read_detail
        self._post_message = post_message
        self._notify = notify
        self._chains = WeakKeyDictionary[Session, _Chain]()

    @handles(commands.ListPeers)
    async def list_peers(self, command: commands.ListPeers, caller: Caller) -> list[PeerSession]:
        return await self._listing(caller)

    @handles(commands.GetPeer)
    async def get_peer(self, command: commands.GetPeer, caller: Caller) -> PeerSessionDetail:
        rows = await self._listing(caller)
        session = peers.find(self._board, command.session)
        row = next(row for row in rows if row["id"] == str(session.key))
        detail = await self._read_detail(session, tokens=True)
        return {
            **row,
            "model": detail.model,
            "branch": detail.branch,
            "tokens": detail.tokens,
            "context_used": detail.context_used,
            "context_window": detail.context_window,
        }

    @handles(commands.GetPeerReply)
    async def get_peer_reply(self, command: commands.GetPeerReply, caller: Caller) -> PeerReply:
        config = await self._current_config()
        if not config.mcp_replies:
            raise UserError(_TURNED_OFF.format("Reading replies"))
        session = peers.find(self._board, command.session)
        reply = session.reply
        if reply is None:
            raise UserError("Sayso has seen no reply from that session yet")
        return PeerReply(
            id=str(session.key),
            seconds_ago=round(max(0.0, time.time() - reply.at)),
            from_an_earlier_turn=session.turn_started_at > reply.at,
            reply=(await self._read_detail(session)).reply,
        )

    @handles(commands.SendPeerMessage)
    async def send_peer_message(self, command: commands.SendPeerMessage, caller: Caller) -> PeerMessageSent:
        config = await self._current_config()
        if not config.mcp_messages:
            raise UserError(_TURNED_OFF.format("Sending messages"))
        if namespaces.is_foreign(caller.pid):
            # The message would have an agent outside the sandbox act for the one inside.
            raise UserError("refused: messages cannot be sent from a sandbox with a pid namespace of its own")
        receiver = peers.find(self._board, command.session)
        senders = peers.calling_sessions(self._board, caller.pid)
        if senders == [receiver]:
            raise UserError("that session is you")
        body = _checked_body(command.text)

        # Where the sender is not certain, the count is the receiver's.
        counted = senders[0] if len(senders) == 1 else receiver
        hops = self._chain(counted).hops + 1
        sender = _describe_sender(senders)
        if hops > MAX_HOPS:
            self._notify(f"Stopped a message from {sender}: agents have sent {MAX_HOPS} in a row.")
            raise UserError(f"agents have sent {MAX_HOPS} messages in a row. Stop, and report to the user")

        heading = f"From {sender}, through Sayso. An agent wrote this, not the user."
        self._post_message(receiver.key, f"[{heading} Hop {hops} of {MAX_HOPS}.]\n{body}")
        self._chains[counted] = _Chain(hops, self._chain(counted).turns)
        self._chains[receiver] = _Chain(hops, self._chain(receiver).turns + 1)
        return PeerMessageSent(queued_for=str(receiver.key), hops_left=MAX_HOPS - hops)

    async def _listing(self, caller: Caller) -> list[PeerSession]:
        config = await self._current_config()
        return peers.listing(self._board, caller.pid, with_content=config.mcp_replies)

    def _chain(self, session: Session) -> _Chain:
        chain = self._chains.get(session)
        if chain and session.turns <= chain.turns:
            return chain
        return _Chain(0, session.turns)


def _checked_body(text: str) -> str:
    body = visible(text.replace("\r\n", "\n").strip())
    if not body:
        raise UserError("the message is empty")
    if len(body) > MAX_MESSAGE_LENGTH:
        raise UserError(
            f"the message is over {MAX_MESSAGE_LENGTH} characters; put it in a file and name that"
        )
    if any(line.lstrip().startswith(("/", "!")) for line in body.split("\n")):
        raise UserError(
            "no line may start with / or !, which agents take for a command; put a path in backticks"
        )
    return body


def _describe_sender(senders: list[Session]) -> str:
    if not senders:
        return "a program that is no session on the board"
    first = senders[0]
    title = agents.title(first.key.agent)
    if len(senders) > 1:
        return f"one of {len(senders)} {title} sessions"
    project = project_name(first.origin)
    return one_line(f"{title} in {project[:60]} ({first.key})")
