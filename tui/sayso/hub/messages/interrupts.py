"""Stopping a session's turn."""

import contextlib
import time
from collections.abc import Awaitable, Callable

import anyio

from sayso.agents import AGENTS
from sayso.core.board import Board
from sayso.core.bounded import remember
from sayso.core.events import TURN_ENDS, Event, Facts, Kind, Report, SessionKey, Source
from sayso.core.session import Session
from sayso.core.session_state import busy_with, status_of
from sayso.hub.conversation import hook_message, read_task
from sayso.hub.messages import interrupt_key, paste
from sayso.hub.messages.inboxes import Inboxes
from sayso.protocol import commands
from sayso.protocol.handler import Caller, handles
from sayso.protocol.wire import UserError
from sayso.tmux.server import TmuxError

_STOP_TIMEOUT = 6.0  # well within the time that a view waits for a reply
_CHECK_INTERVAL = 0.2
# A queued message starts a new turn at once, which a repeat of the command must not stop too.
_REPEAT_WITHIN = 1.5
_NOT_STOPPED = "it has not stopped yet; look at its pane"


class InterruptHandlers:
    """Through the agent's own call where it has one, and otherwise by a key in its pane."""

    def __init__(self, board: Board, inboxes: Inboxes, poll_once: Callable[[], Awaitable[None]]) -> None:
        self._board = board
        self._inboxes = inboxes
        self._poll_once = poll_once
        self._under_way: set[SessionKey] = set()
        self._stopped_at: dict[SessionKey, float] = {}

    @handles(commands.Interrupt)
    async def interrupt(self, command: commands.Interrupt, caller: Caller) -> None:
        key = SessionKey(command.agent, command.session_id)
        if key in self._under_way:
            raise UserError("it is already being interrupted")
        self._under_way.add(key)
        try:
            await self._interrupt(key)
        except (TmuxError, OSError) as error:
            raise UserError(str(error) or "it did not take the interrupt") from None
        finally:
            self._under_way.discard(key)
        remember(self._stopped_at, key, time.monotonic())

    async def _interrupt(self, key: SessionKey) -> None:
        session = await self._session_at_work(key)
        if key in self._stopped_at and time.monotonic() - self._stopped_at[key] < _REPEAT_WITHIN:
            raise UserError("it was interrupted a moment ago, and has begun another turn")
        if stop := self._inboxes.interrupter(key):
            await self._by_call(session, stop)
        else:
            await self._by_key(session)

    async def _session_at_work(self, key: SessionKey) -> Session:
        """By fresh evidence. Raises UserError."""
        await self._poll_once()
        session = self._board.sessions.get(key)
        if session is None or key.agent not in AGENTS:
            raise UserError("that session has ended")
        if _has_dialog(session):
            raise UserError("a dialog is open; answer that first")
        if _is_in_turn(session) and busy_with(session, time.time()):
            return session
        if session.live_subagents() or session.heartbeat_if(Kind.HEARTBEAT_BACKGROUND):
            raise UserError("its turn has ended, and only background work is left")
        raise UserError("it is not at work")

    async def _by_call(self, session: Session, stop: Callable[[], Awaitable[None]]) -> None:
        sent_at = time.time()
        await stop()
        with anyio.move_on_after(_STOP_TIMEOUT):
            while not _has_ended_since(session, sent_at):
                await self._next_poll()
            return
        raise UserError(_NOT_STOPPED)

    async def _by_key(self, session: Session) -> None:
        key = session.key
        interrupt_key.require_possible(key.agent, session.facts)
        facts = paste.pane_facts(self._board, session)
        # Now, since some agents take an interrupted message out of their transcript.
        history = AGENTS[key.agent].history(key.id, facts)
        task = await anyio.to_thread.run_sync(read_task, history, hook_message(session))
        await self._session_at_work(key)

        sent_at = time.time()
        await anyio.to_thread.run_sync(interrupt_key.press, key.agent, facts)
        await self._until_pane_rests(session, facts, task.message, sent_at)
        self._report_what_the_pane_showed(session, sent_at)
        with contextlib.suppress(UserError, TmuxError):  # the turn has stopped, whatever became of the pane
            await anyio.to_thread.run_sync(interrupt_key.erase_returned, key.agent, facts, task.message)

    async def _until_pane_rests(self, session: Session, facts: Facts, message: str, sent_at: float) -> None:
        """Or until the next turn has begun. Raises UserError."""
        was_at_rest = False
        with anyio.move_on_after(_STOP_TIMEOUT):
            while not (_has_ended_since(session, sent_at) and _is_in_turn(session)):
                await self._next_poll()
                shows_rest = await anyio.to_thread.run_sync(
                    interrupt_key.has_stopped, session.key.agent, facts, message
                )
                is_at_rest = shows_rest and not _has_dialog(session)
                # Twice, since one look can fall on a half-drawn screen.
                if is_at_rest and was_at_rest:
                    break
                was_at_rest = is_at_rest
            return
        if not _has_ended_since(session, sent_at):
            raise UserError(_NOT_STOPPED)

    def _report_what_the_pane_showed(self, session: Session, sent_at: float) -> None:
        """An agent's files may have no trace of Escape, or pass half a reply for a whole one."""
        if session.turn_started_at >= sent_at:
            return  # a queued message has begun the next turn
        kinds = []
        if session.turn is None or session.turn.kind is not Kind.INTERRUPTED:
            kinds.append(Kind.INTERRUPTED)
        # Such an agent can go on saying that it is busy, which would hold up every later message.
        busy = session.heartbeat_if(Kind.HEARTBEAT_BUSY)
        if AGENTS[session.key.agent].takes_back_turns and busy:
            kinds.append(Kind.HEARTBEAT_IDLE)
        now = time.time()
        events = [Event(kind, now, Source.USER) for kind in kinds]
        self._board.report(Report(session.key, now, Source.USER, events=events))

    async def _next_poll(self) -> None:
        await anyio.sleep(_CHECK_INTERVAL)
        # A poll that is cancelled would lose the lines that it has read.
        with anyio.CancelScope(shield=True):
            await self._poll_once()


def _has_dialog(session: Session) -> bool:
    is_blocked = status_of(session, time.time()).blocked
    return is_blocked or session.heartbeat_if(Kind.HEARTBEAT_DIALOG) is not None


def _is_in_turn(session: Session) -> bool:
    turn = session.turn
    if turn and turn.kind not in TURN_ENDS:
        return True
    busy = session.heartbeat_if(Kind.HEARTBEAT_BUSY)
    return busy is not None and (turn is None or busy.at > turn.at)


def _has_ended_since(session: Session, at: float) -> bool:
    return session.turn_end is not None and session.turn_end.at >= at
