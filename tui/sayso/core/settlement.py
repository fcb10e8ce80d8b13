"""Telling from a session's evidence which of its requests were settled elsewhere.

No agent says that its own prompt was answered, so that is inferred. A request is settled when:

1. its call goes ahead (`_by_call`);
2. it was released, and no call is open any more (`_by_last_call_ending`);
3. its turn or its subagent ends (`_by_turn_ending`);
4. the heartbeat stops waiting (`_by_heartbeat_moving_on`);
5. the heartbeat shows a later dialog (`_by_later_dialog`).

Where the evidence fits several requests, none is settled, and their cards say that they may be.
A request belongs to the process that made it: what another process does in the session settles nothing.
"""

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from sayso.core.bounded import remember
from sayso.core.events import TURN_ENDS, Call, Event, Kind, Process
from sayso.core.request import Prompt, Request
from sayso.core.session import Session

# Between two dialogs a heartbeat says "busy" for an instant, and a new dialog reaches it a moment after
# the hook. So a heartbeat or a dialog counts only once it is this old.
_HEARTBEAT_LAG = 0.3
# Nobody answers a dialog sooner than this. A heartbeat rewritten before then is still about that dialog.
_HUMAN_LAG = 0.7
# The dialog that belongs to a request opens within this time of the request.
_DIALOG_LAG = 2.0
# A quicker hook of the user's can let the call go ahead this long before our relay has even started.
_RELAY_LAG = 0.25

# While Sayso holds a request of any other kind, its call cannot go ahead.
_SETTLED_BY_CALLS = (Prompt.RACING, Prompt.HIDDEN)


class Settlement(NamedTuple):
    """A request that was settled elsewhere, and the sign of that."""

    request: Request
    sign: str


class _Authored(NamedTuple):
    """An event, and the process that it is from, if that is known."""

    event: Event
    author: Process | None


class Settler:
    """One per session. It only names requests; the board ends them."""

    def __init__(self, session: Session) -> None:
        self._session = session
        # A call's start and its end count as one sign.
        self._counted_calls: dict[str, None] = {}
        # Requests that are over but whose call is not yet seen. That call must not settle a twin.
        self._awaiting_call: deque[Request] = deque(maxlen=32)
        # Calls that matched no request. Their request may still be on its way.
        self._unmatched_calls: deque[tuple[_Authored, Call]] = deque(maxlen=16)
        # How many calls have gone ahead, for each group of identical requests.
        self._twin_calls: dict[tuple[Process | None, str, str], int] = {}

    # What the board tells

    def on_open(self, request: Request) -> list[Settlement]:
        """A new request is settled at once if its call has already gone ahead."""
        if request.ask.prompt is not Prompt.RACING:
            return []
        request.evidence.shown_at = request.at
        for authored, call in self._unmatched_calls:
            if self._is_call_of(request, authored, call):
                self._unmatched_calls.remove((authored, call))
                return [Settlement(request, "its call had already gone ahead")]
        return []

    def on_release(self, request: Request, now: float) -> None:
        if request.evidence.shown_at is None:
            request.evidence.shown_at = now

    def expect_call(self, request: Request) -> None:
        self._awaiting_call.append(request)

    def on_event(self, event: Event, author: Process | None) -> list[Settlement]:
        authored = _Authored(event, author)
        if event.kind in (Kind.CALL_STARTED, Kind.CALL_ENDED):
            return self._by_call(authored) or self._by_last_call_ending(authored)
        if event.kind in TURN_ENDS or event.kind is Kind.SUBAGENT_ENDED:
            return self._by_turn_ending(authored)
        return []

    def on_poll(self, now: float) -> list[Settlement]:
        """The session's heartbeats have just been read."""
        settlements = []
        for process, requests in self._pending_by_process().items():
            settlements += _by_heartbeat(requests, self._heartbeat_of(process), now)
        for settlement in settlements:
            self.expect_call(settlement.request)
        return settlements

    def update_doubts(self) -> None:
        """Decide which cards say that they may already be settled."""
        for process, requests in self._pending_by_process().items():
            _update_doubts(requests, self._heartbeat_of(process))

    # Whose evidence it is

    def _pending_by_process(self) -> dict[Process | None, list[Request]]:
        requests: dict[Process | None, list[Request]] = {}
        for request in self._session.pending:
            requests.setdefault(request.process, []).append(request)
        return requests

    def _heartbeat_of(self, process: Process | None) -> Event | None:
        """A heartbeat speaks only of the process that wrote it."""
        session = self._session
        participant = session.participants.get(process)
        if participant and participant.heartbeat:
            return participant.heartbeat
        if session.heartbeat is None or session.participants.were_several(session.heartbeat.at):
            return None
        return session.heartbeat if process == session.facts.process else None

    def _is_ambiguous(self, authored: _Authored) -> bool:
        return authored.author is None and self._session.participants.were_several(authored.event.at)

    def _speaks_of(self, request: Request, authored: _Authored) -> bool:
        if self._is_ambiguous(authored):
            return False
        if authored.author and request.process in self._session.participants:
            return authored.author == request.process
        return True

    def _is_call_of(self, request: Request, authored: _Authored, call: Call) -> bool:
        return _fits_call(request, authored.event, call) and self._speaks_of(request, authored)

    def _came_before(self, request: Request, authored: _Authored) -> bool:
        is_earlier = request.ask.subagent == authored.event.subagent and request.at <= authored.event.at
        return is_earlier and self._speaks_of(request, authored)

    # Rules 1 to 3

    def _by_call(self, authored: _Authored) -> list[Settlement]:
        event = authored.event
        call = self._session.call(event)
        if call.id in self._counted_calls:
            return []
        if self._is_ambiguous(authored):
            # The other process may have made the same call.
            _doubt(request for request in self._session.pending if _fits_call(request, event, call))
            return []
        remember(self._counted_calls, call.id, None)

        if not call.fingerprint:
            # Some call went ahead, and nothing says which.
            _doubt(self._pending_before(authored))
            return []

        for request in self._awaiting_call:
            if self._is_call_of(request, authored, call):
                self._awaiting_call.remove(request)
                return []

        twins = [
            request
            for request in self._session.pending
            if request.prompt in _SETTLED_BY_CALLS and self._is_call_of(request, authored, call)
        ]
        if not twins:
            self._unmatched_calls.append((authored, call))
            return []

        # Requests carry no call id, so identical ones are settled only once each has had a call.
        group = (twins[0].process, event.subagent, call.fingerprint + twins[0].ask.call.path)
        earlier_calls = self._twin_calls.pop(group, 0)
        if not any(twin.evidence.doubted for twin in twins):
            earlier_calls = 0  # those calls belonged to twins that are gone
        if earlier_calls + 1 >= len(twins):
            return [Settlement(twin, "its call went ahead") for twin in twins]
        remember(self._twin_calls, group, earlier_calls + 1)
        _doubt(twins)
        return []

    def _by_last_call_ending(self, authored: _Authored) -> list[Settlement]:
        """With no call open, no prompt can be up. A held request is safe: its hook would have gone too."""
        event = authored.event
        if event.kind is not Kind.CALL_ENDED:
            return []
        released = [request for request in self._pending_before(authored) if not request.held]
        if not released:
            return []
        if any(call.subagent == event.subagent for call in self._session.open_calls()):
            return []
        return [Settlement(request, "no call is open any more") for request in released]

    def _by_turn_ending(self, end: _Authored) -> list[Settlement]:
        for request in list(self._awaiting_call):
            if self._came_before(request, end):
                self._awaiting_call.remove(request)
        settlements = []
        for request in self._pending_before(end):
            # An agent that gave up waiting and ended its turn still obeys the hook.
            outlives_turn = request.prompt is Prompt.BRIEF and end.event.kind is Kind.REPLIED
            if not outlives_turn:
                settlements.append(Settlement(request, "its turn ended"))
        return settlements

    def _pending_before(self, authored: _Authored) -> list[Request]:
        return [request for request in self._session.pending if self._came_before(request, authored)]


# Rules 4 and 5


def _by_heartbeat(requests: list[Request], heartbeat: Event | None, now: float) -> list[Settlement]:
    if heartbeat is None or heartbeat.kind in (Kind.HEARTBEAT_DIALOG, Kind.HEARTBEAT_LOST):
        return []
    if heartbeat.kind is Kind.HEARTBEAT_WAITING:
        _note_unhidden_prompt(requests, heartbeat)
        return _by_later_dialog(requests, heartbeat, now)
    return _by_heartbeat_moving_on(requests, heartbeat, now)


def _by_heartbeat_moving_on(requests: list[Request], heartbeat: Event, now: float) -> list[Settlement]:
    """A heartbeat waits until the last dialog closes, so its change settles all that were up."""
    if now - heartbeat.at < _HEARTBEAT_LAG:
        return []
    settlements = []
    for request in requests:
        shown_at = request.evidence.shown_at
        if shown_at is not None:
            has_moved_on = heartbeat.at > shown_at
        else:
            # An agent is "busy" while it waits for our hook, so only "idle" says anything.
            has_moved_on = heartbeat.kind is Kind.HEARTBEAT_IDLE and heartbeat.at > request.at
        if has_moved_on:
            settlements.append(Settlement(request, "the heartbeat stopped waiting"))
    return settlements


def _by_later_dialog(requests: list[Request], heartbeat: Event, now: float) -> list[Settlement]:
    """The "busy" between two dialogs is too short to see, but the heartbeat's new time shows it."""
    settlements = []
    for request in requests:
        evidence = request.evidence
        if evidence.shown_at is None or now - evidence.shown_at < _HEARTBEAT_LAG:
            continue
        previous = evidence.heartbeat
        evidence.heartbeat = heartbeat
        if previous is None or previous.label != heartbeat.label:
            continue  # another kind of dialog may only cover this one
        is_rewritten = heartbeat.at > previous.at
        could_be_answered = heartbeat.at > evidence.shown_at + _HUMAN_LAG
        if is_rewritten and could_be_answered:
            settlements.append(Settlement(request, "the heartbeat shows a later dialog"))
    return settlements


def _note_unhidden_prompt(requests: list[Request], heartbeat: Event) -> None:
    """A dialog that opens along with a lone hidden request is that request's: it did not wait after all."""
    if len(requests) != 1:
        return
    (request,) = requests
    if request.prompt is Prompt.HIDDEN and abs(heartbeat.at - request.at) < _DIALOG_LAG:
        request.evidence.shown_at = max(heartbeat.at, request.at)


def _fits_call(request: Request, event: Event, call: Call) -> bool:
    is_recent = event.at >= request.at - _RELAY_LAG
    return is_recent and request.ask.subagent == event.subagent and request.ask.call.is_same(call)


def _update_doubts(requests: list[Request], heartbeat: Event | None) -> None:
    shown = [request for request in requests if request.prompt is Prompt.RACING]
    has_several = len(shown) > 1
    is_waiting = heartbeat is not None and heartbeat.kind is Kind.HEARTBEAT_WAITING
    for request in shown:
        evidence = request.evidence
        if has_several:
            # A waiting heartbeat does not say for which of them it waits.
            evidence.may_be_settled = evidence.doubted or request.ask.traceless
        else:
            evidence.may_be_settled = evidence.doubted and not is_waiting


def _doubt(requests: Iterable[Request]) -> None:
    for request in requests:
        request.evidence.doubted = True
