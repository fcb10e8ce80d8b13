"""What the user is needed for. A request or a turn is one need, however many sources tell of it."""

import secrets
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from sayso.core.actions import kind_of
from sayso.core.board import Board
from sayso.core.events import Event, SessionKey
from sayso.core.request import Request
from sayso.core.session import Session
from sayso.core.session_state import Status, status_of
from sayso.core.states import State
from sayso.protocol.alerts import Alert, AlertEvent
from sayso.protocol.quota import QuotaWindow
from sayso.protocol.snapshot import project_name

THRESHOLDS = (70, 90)

# How long a need must last before it sounds. A request gathers those that come with it. A dialog may
# be the first sign of a request that a rule will answer, and a turn's end may be taken back.
_REQUEST_GRACE = 0.15
_DIALOG_GRACE = 1.5
_TURN_GRACE = 0.8
# Sources tell of the same thing within this time.
_SOURCES_AGREE = 10.0
# Some agents give the reset as a countdown, so it wanders.
_SAME_RESET = 600.0
# A window stays full for hours, which is too long for a title.
_QUOTA_STANDS = 600.0
_DETAIL = 500
_TURN_ENDS = {State.FAILED: AlertEvent.FAILED, State.WAITING: AlertEvent.INPUT}


@dataclass(eq=False, slots=True)
class Need:
    alert: Alert
    session: SessionKey | None
    raised: float  # monotonic
    grace: float
    blocks: bool = False
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    request: Request | None = None
    request_ids: set[str] = field(default_factory=set)
    released: bool = False  # its request was seen to wait on in the agent's own pane
    dialog: Status | None = None
    handled: bool = False  # it has sounded, or there was a reason that it should not
    sounded: bool = False
    pushed: set[str] = field(default_factory=set)  # the targets that are done with it
    no_push_before: float = 0.0


@dataclass(slots=True)
class _Known:
    blocks: list[Need] = field(default_factory=list)
    turn: Need | None = None
    turn_end: float = 0.0
    turn_stands: bool = False


class Needs:
    def __init__(self, board: Board, machine: str) -> None:
        self._board = board
        self._machine = machine
        self._known: dict[SessionKey, _Known] = {}
        self._quota: dict[str, Need] = {}
        # For each window: the highest threshold that was told, and when the window resets.
        self.quota_told: dict[str, tuple[int, float]] = {}

    def look(self, windows: Iterable[QuotaWindow] = ()) -> list[Need]:
        """The needs that hold now. Each is the same object for as long as it does."""
        now, needs = self._board.clock.time(), list[Need]()
        self._known = {key: self._known.get(key) or _Known() for key in self._board.sessions}
        for key, known in self._known.items():
            session = self._board.sessions[key]
            reading = status_of(session, now)
            known.blocks = self._blocks(session, reading, known.blocks) if reading.blocked else []
            needs += known.blocks
            if turn := self._turn(session, reading, known):
                needs.append(turn)
        return [*needs, *self._thresholds(windows, now)]

    def _raise(self, session: Session, occasion: AlertEvent, detail: str, grace: float) -> Need:
        facts = session.facts
        alert = Alert(
            occasion,
            session.key.agent,
            self._machine,
            session.key.id,
            project_name(facts.project or facts.cwd or ""),
            facts.cwd or facts.project or "",
            facts.pane,
            facts.tmux,
            detail=detail[:_DETAIL],
        )
        return Need(alert, session.key, self._board.clock.monotonic(), grace)

    # Blocks

    def _blocks(self, session: Session, reading: Status, before: list[Need]) -> list[Need]:
        if not session.pending:
            return self._dialog(session, reading, before)
        needs = [self._for_request(session, request, before) for request in session.pending]
        for need in needs:
            need.released = need.request is not None and not need.request.held
        return list(dict.fromkeys(needs))

    def _for_request(self, session: Session, request: Request, before: list[Need]) -> Need:
        if known := next((need for need in before if request.id in need.request_ids), None):
            return known
        call = request.ask.call
        occasion = AlertEvent.INPUT if kind_of(request.ask.action) == "question" else AlertEvent.PERMISSION
        new = self._raise(
            session, occasion, ": ".join(filter(None, (call.tool, call.summary))), _REQUEST_GRACE
        )
        need = next((old for old in before if _foretold(old, request, new.raised)), new)
        need.alert = replace(new.alert, request_id=request.id, risks=tuple(r.label for r in request.risks))
        need.request, need.grace, need.blocks, need.released = request, _REQUEST_GRACE, True, False
        need.request_ids.add(request.id)
        return need

    def _dialog(self, session: Session, reading: Status, before: list[Need]) -> list[Need]:
        if reading.since <= session.answered_at and not any(need.released for need in before):
            return []  # the heartbeat lags behind an answer
        for old in before[:1]:
            last = old.dialog or reading
            if (
                reading.since == last.since
                or reading.activity == last.activity
                or reading.source != last.source
            ):
                old.dialog = reading
                return [old]
        signs = (session.heartbeat, session.prompt)
        label = next((sign.label for sign in signs if sign and sign.at == reading.since), "")
        asks_leave = not label or any(word in label.lower() for word in ("permission", "approv", "sandbox"))
        occasion = AlertEvent.PERMISSION if asks_leave else AlertEvent.INPUT
        need = self._raise(session, occasion, reading.activity, _DIALOG_GRACE)
        need.blocks, need.dialog = True, reading
        return [need]

    # Turns

    def _turn(self, session: Session, reading: Status, known: _Known) -> Need | None:
        if not reading.turn_ended or reading.since < self._board.started:
            known.turn_stands = False
            return None
        new = self._raise(
            session, _TURN_ENDS.get(reading.state, AlertEvent.FINISHED), reading.activity, _TURN_GRACE
        )
        if known.turn is None or _is_another_turn(session.turn_progress, known.turn_end, reading.since):
            known.turn = new
        elif not known.turn.handled:
            known.turn.alert = new.alert
            if not known.turn_stands:
                known.turn.raised = new.raised
        known.turn_end, known.turn_stands = reading.since, True
        return known.turn

    # Quota

    def _thresholds(self, windows: Iterable[QuotaWindow], now: float) -> Iterator[Need]:
        for window in windows:
            name = f"{window.agent}:{window.name}"
            told, resets_at = self.quota_told.get(name, (0, 0.0))
            if window.resets_at <= now:
                continue
            if window.resets_at - resets_at > _SAME_RESET:
                told = 0
                self._quota.pop(name, None)
            reached = max((level for level in THRESHOLDS if window.used_percent >= level), default=0)
            if reached > told:
                self.quota_told[name] = reached, window.resets_at
                alert = Alert(
                    AlertEvent.QUOTA,
                    window.agent,
                    self._machine,
                    window=window.name,
                    used_percent=window.used_percent,
                    resets_at=window.resets_at,
                )
                self._quota[name] = Need(alert, None, self._board.clock.monotonic(), _REQUEST_GRACE)
            need = self._quota.get(name)
            if need and self._board.clock.monotonic() - need.raised < _QUOTA_STANDS:
                yield need


def _foretold(need: Need, request: Request, now: float) -> bool:
    """Whether the request is what a dialog stood for, or asks again about a call that was let go."""
    if need.request is None:
        return now - need.raised < _SOURCES_AGREE
    return need.released and need.request.ask.call.is_same(request.ask.call)


def _is_another_turn(under_way: Event | None, last_end: float, end: float) -> bool:
    # An agent may tell of nothing but the ends of its turns.
    return under_way.at > last_end if under_way else end - last_end > _SOURCES_AGREE
