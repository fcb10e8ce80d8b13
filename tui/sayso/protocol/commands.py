"""Every command that the hub takes. Field names are the names on the socket, so they never change."""

from typing import Any, ClassVar, Literal

import msgspec

from sayso.core.typed_json import Number
from sayso.protocol.command import Command, op_of
from sayso.protocol.conversation import Conversation, Task
from sayso.protocol.diffs import ChangedFiles, Extent, FileDiff
from sayso.protocol.results import (
    Counts,
    Log,
    PeerMessageSent,
    PeerReply,
    PeerSession,
    PeerSessionDetail,
    Probes,
    RequestDetail,
    RuleList,
    SessionDetail,
    Suggestions,
)
from sayso.protocol.snapshot import MessageView, Snapshot

# The connection


class Watch(Command[None], tag="watch", frozen=True, kw_only=True):
    """No reply, but `{"snapshot": Snapshot}` at each change. The connection counts as a view. `own` leaves
    other hosts out, an `heir` takes the socket over when the hub quits, `hosts` are followed too, and a
    `passive` one is no view."""

    local_only: ClassVar[bool] = True
    own: bool = False
    heir: bool = False
    hosts: tuple[str, ...] = ()
    passive: bool = False


class Trace(Command[None], tag="trace", frozen=True, kw_only=True):
    """From now on, `{"trace": TraceEntry}` for each thing that the hub hears or decides. `content` adds
    commands and replies, and is refused from inside an agent."""

    local_only: ClassVar[bool] = True
    content: bool = False


class Ping(Command[None], tag="ping", frozen=True, kw_only=True):
    """After the first, 12 s of silence ends the connection. `attended` is false if nobody sees the view.
    `has_phone` says that the sender brings held requests to a phone, so they are not pushed."""

    local_only: ClassVar[bool] = True
    attended: bool = True
    has_phone: bool = False


# Reading


class GetStatus(Command[Snapshot], tag="status", frozen=True):
    """The board."""


class GetCounts(Command[Counts], tag="counts", frozen=True):
    """How many sessions, open requests, reports and tasks the hub has."""


class GetProbes(Command[Probes], tag="probes", frozen=True):
    """The hub's version, and the test calls of hooks that reached it."""


class GetRequest(Command[RequestDetail], tag="request", frozen=True, kw_only=True):
    """A card's body. With `command`, what it would be after that edit."""

    id: str
    command: str | None = None


class GetSession(Command[SessionDetail], tag="session", frozen=True, kw_only=True):
    """A session's details. `tokens` counts its tokens, and `peek` adds the last lines of its pane."""

    agent: str
    session_id: str
    tokens: bool = False
    peek: bool = False


# These four change nothing, but they quote other sessions' messages and files.


class GetTask(Command[Task], tag="task", frozen=True, kw_only=True):
    """The user's last message to a session, and the agent's current todo."""

    guarded: ClassVar[bool] = True
    agent: str
    session_id: str


class GetConversation(Command[Conversation], tag="conversation", frozen=True, kw_only=True):
    """The same, with the latest messages, replies and calls."""

    guarded: ClassVar[bool] = True
    agent: str
    session_id: str


class GetChanges(Command[ChangedFiles], tag="changes", frozen=True, kw_only=True):
    """The files that changed in a session's working tree: all that is uncommitted, or in its last turn."""

    guarded: ClassVar[bool] = True
    agent: str
    session_id: str
    extent: Extent = "uncommitted"


class GetDiff(Command[FileDiff], tag="diff", frozen=True, kw_only=True):
    """The diff of one of those files."""

    guarded: ClassVar[bool] = True
    agent: str
    session_id: str
    path: str
    extent: Extent = "uncommitted"


class GetRules(Command[RuleList], tag="rules", frozen=True):
    """The rules in force."""


class GetLog(Command[Log], tag="log", frozen=True):
    """How the last 1,000 requests ended."""


# Answering

Scope = Literal["session", "project", "everywhere"]


class NewRule(msgspec.Struct, frozen=True, kw_only=True):
    """One of a request's proposals, to be saved as a rule. With no `seconds` it never expires."""

    match: str
    pattern: str
    scope: Scope
    seconds: Number | None = None
    visits: str = ""


class Allow(Command[None], tag="allow", frozen=True, kw_only=True):
    """Allow a request: as it is, with an edited `command`, with a question's `answers`, with the agent's
    own `grant`, with a `rule` or several `rules` to save, with `always` to save the default ones, or with
    `accept_edits` for a plan."""

    guarded: ClassVar[bool] = True
    id: str
    command: str | None = None
    answers: tuple[tuple[str, ...], ...] | None = None
    grant: bool = False
    rule: NewRule | None = None
    accept_edits: bool = False
    rules: tuple[NewRule, ...] = ()
    always: bool = False


class Deny(Command[None], tag="deny", frozen=True, kw_only=True):
    """Deny a request. `stop` also stops the agent's turn."""

    guarded: ClassVar[bool] = True
    id: str
    reason: str = ""
    stop: bool = False


class Release(Command[None], tag="release", frozen=True, kw_only=True):
    """Hand a request back to the agent, with no decision."""

    guarded: ClassVar[bool] = True
    id: str


# Sessions and messages


class MarkSeen(Command[None], tag="seen", frozen=True, kw_only=True):
    """The user has seen how a session's turn ended."""

    guarded: ClassVar[bool] = True
    agent: str
    session_id: str


class LabelSession(Command[None], tag="label", frozen=True, kw_only=True):
    """Give a session a `name`, which an empty one takes away, or set whether it is `pinned`."""

    guarded: ClassVar[bool] = True
    agent: str
    session_id: str
    name: str | None = None
    pinned: bool | None = None


class Interrupt(Command[None], tag="interrupt", frozen=True, kw_only=True):
    """Stop a session's turn. Refused unless it is at work, with no dialog open."""

    guarded: ClassVar[bool] = True
    agent: str
    session_id: str


class ResumeSession(Command[str], tag="resume", frozen=True, kw_only=True):
    """Resume a dead session in a new tmux window, with the hub's environment. The result says where."""

    guarded: ClassVar[bool] = True
    agent: str
    session_id: str


class DismissSession(Command[None], tag="dismiss", frozen=True, kw_only=True):
    """Take a dead session off the board."""

    guarded: ClassVar[bool] = True
    agent: str
    session_id: str


class SendMessage(Command[MessageView], tag="message", frozen=True, kw_only=True):
    """Queue a message for a session."""

    guarded: ClassVar[bool] = True
    agent: str
    session_id: str
    text: str


class RecallMessage(Command[None], tag="recall", frozen=True, kw_only=True):
    """Take a message out of the queue."""

    guarded: ClassVar[bool] = True
    id: str


# Settings


class RevokeRule(Command[None], tag="revoke", frozen=True, kw_only=True):
    """Remove a rule."""

    guarded: ClassVar[bool] = True
    id: str


class SuggestRules(Command[Suggestions], tag="suggest_rules", frozen=True):
    """The rules that would have saved the most cards, by the agents' transcripts. It may take seconds."""

    # It changes nothing, but it quotes other sessions' commands.
    guarded: ClassVar[bool] = True


class TakeSuggestion(Command[None], tag="take_suggestion", frozen=True, kw_only=True):
    """Save one of the rules that `suggest_rules` has listed."""

    guarded: ClassVar[bool] = True
    id: str


class SetWait(Command[None], tag="set_wait", frozen=True, kw_only=True):
    """Change the wait, such as to `"90s"`, until the hub quits or the config changes it."""

    guarded: ClassVar[bool] = True
    wait: str | int | float


class Reconnect(Command[None], tag="reconnect", frozen=True):
    """Try at once to reach the hosts that are down."""

    guarded: ClassVar[bool] = True


class MayChange(Command[None], tag="may_change", frozen=True):
    """Does nothing. A client asks it before it writes a settings file itself."""

    guarded: ClassVar[bool] = True


# Alerts


class ClaimAlert(Command[bool], tag="claim_alert", frozen=True, kw_only=True):
    """True for the first view to ask about a burst of alerts. That view sounds it."""

    guarded: ClassVar[bool] = True
    local_only: ClassVar[bool] = True
    id: str


class Mute(Command[None], tag="mute", frozen=True, kw_only=True):
    """Mute alerts for `seconds`, or with 0 end that. `own` leaves other hosts out."""

    guarded: ClassVar[bool] = True
    local_only: ClassVar[bool] = True
    seconds: Number = 0
    own: bool = False


# Where the user is


class NoteKey(Command[None], tag="note_key", frozen=True, kw_only=True):
    """The user has pressed a key in a view, and so is not away. `own` is for a hub that follows this one: it
    leaves other hosts out, and clears the digest, which that hub keeps itself."""

    guarded: ClassVar[bool] = True
    local_only: ClassVar[bool] = True
    own: bool = False


class IsInPane(Command[bool], tag="is_in_pane", frozen=True, kw_only=True):
    """Whether the user is in a session's pane."""

    guarded: ClassVar[bool] = True
    agent: str
    session_id: str


class IsAway(Command[bool], tag="is_away", frozen=True):
    """True once `away_after` has passed with no key in a view or at any tmux client."""

    guarded: ClassVar[bool] = True  # an agent need not learn when nobody is looking
    local_only: ClassVar[bool] = True


class ClearDigest(Command[None], tag="clear_digest", frozen=True):
    """A view has taken the snapshot's digest, so no other is to show it."""

    guarded: ClassVar[bool] = True
    local_only: ClassVar[bool] = True


# The MCP server. A `session` is an id from `peer_sessions`, or its first six or more characters.


class ListPeers(Command[list[PeerSession]], tag="peer_sessions", frozen=True):
    """The sessions, as the MCP server lists them."""

    local_only: ClassVar[bool] = True


class GetPeer(Command[PeerSessionDetail], tag="peer_session", frozen=True, kw_only=True):
    """One of those, with its model, branch and tokens."""

    local_only: ClassVar[bool] = True
    session: str


class GetPeerReply(Command[PeerReply], tag="peer_reply", frozen=True, kw_only=True):
    """Its last reply, if `mcp_replies` is on."""

    local_only: ClassVar[bool] = True
    session: str


class SendPeerMessage(Command[PeerMessageSent], tag="peer_message", frozen=True, kw_only=True):
    """Queue a message from the calling agent, if `mcp_messages` is on."""

    local_only: ClassVar[bool] = True
    session: str
    text: str


COMMANDS: dict[str, type[Command[Any]]] = {op_of(kind): kind for kind in Command.__subclasses__()}
