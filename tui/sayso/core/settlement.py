"""Telling from a session's evidence which of its requests were settled elsewhere."""

from collections import deque

from sayso.core.events import TURN_ENDS, Call, Event, Kind
from sayso.core.request import Prompt, Request
from sayso.core.session import Session, remember

# A heartbeat trails events: between two dialogs it says "busy" for an instant, which settles neither.
_PULSE_LAG = 0.3
# Nobody answers a dialog sooner.
_HUMAN_LAG = 0.7
# A dialog that belongs to a request opens within this time of it.
_DIALOG_LAG = 2.0
# A quicker hook of the user's can settle a request before our relay has even started.
_RELAY_LAG = 0.25
# While Sayso holds any other kind, its call cannot go ahead.
_SETTLED_BY_CALLS = (Prompt.RACING, Prompt.HIDDEN)


def _is_about(request: Request, event: Event, call: Call) -> bool:
    return (
        request.ask.call.is_same(call)
        and request.ask.subagent == event.subagent
        and request.at - _RELAY_LAG <= event.at
    )


class Settler:
    """One per session. It only names requests; the board ends them."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._counted: dict[str, None] = {}
        # Requests that are over but whose call is not yet seen. It must not settle a twin.
        self._owed: deque[Request] = deque(maxlen=32)
        self._unclaimed: deque[tuple[Event, Call]] = deque(maxlen=16)
        self._twins_settled: dict[tuple[str, str], int] = {}

    def expect_call(self, request: Request) -> None:
        self._owed.append(request)

    def came_too_late(self, request: Request) -> bool:
        """Whether a new request's call has already gone ahead."""
        for event, call in self._unclaimed:
            if _is_about(request, event, call) and request.prompt is Prompt.RACING:
                self._unclaimed.remove((event, call))
                return True
        return False

    def by_event(self, event: Event) -> list[Request]:
        if event.kind in (Kind.CALL_STARTED, Kind.CALL_ENDED):
            return self._by_call(event) or self._by_silence(event)
        if event.kind in TURN_ENDS or event.kind is Kind.SUBAGENT_ENDED:
            self._owed = deque((r for r in self._owed if not self._precedes(r, event)), self._owed.maxlen)
            return [wait for wait in self._candidates(event) if self._ends_with(wait, event)]
        return []

    def by_pulse(self, now: float) -> list[Request]:
        """A heartbeat waits until the last dialog closes, so its change settles all that were up."""
        pulse = self._session.heartbeat
        waits = [wait for wait in self._session.pending if wait.process == self._session.facts.process]
        if pulse is None or pulse.kind is Kind.HEARTBEAT_DIALOG:
            return []
        if pulse.kind is Kind.HEARTBEAT_WAITING:
            return self._by_new_dialog(pulse, waits, now)
        if now - pulse.at < _PULSE_LAG:
            return []
        return [
            wait
            for wait in waits
            if pulse.at > (wait.at if wait.shown_at is None else wait.shown_at)
            and (wait.shown_at is not None or pulse.kind is Kind.HEARTBEAT_IDLE)
        ]

    def _by_new_dialog(self, pulse: Event, waits: list[Request], now: float) -> list[Request]:
        """The "busy" between two dialogs is too short to see, but the heartbeat's time shows it."""
        if len(waits) == 1 and waits[0].prompt is Prompt.HIDDEN and abs(pulse.at - waits[0].at) < _DIALOG_LAG:
            waits[0].shown_at = max(pulse.at, waits[0].at)  # its dialog did not wait for the hook after all
        settled = []
        for wait in waits:
            if wait.shown_at is None or now - wait.shown_at < _PULSE_LAG:
                continue
            earlier, wait.dialog = wait.dialog, pulse
            if (
                earlier
                and earlier.label == pulse.label
                and pulse.at > max(earlier.at, wait.shown_at + _HUMAN_LAG)
            ):
                settled.append(wait)
        return settled

    def weigh_doubt(self) -> None:
        pulse = self._session.heartbeat
        shown = [wait for wait in self._session.pending if wait.prompt is Prompt.RACING]
        # A heartbeat that waits vouches for a lone dialog, but not for each of several.
        vouched = len(shown) == 1 and pulse is not None and pulse.kind is Kind.HEARTBEAT_WAITING
        for wait in shown:
            wait.may_be_settled = not vouched and (wait.doubted or (wait.ask.traceless and len(shown) > 1))

    @staticmethod
    def _precedes(request: Request, event: Event) -> bool:
        return request.ask.subagent == event.subagent and request.at <= event.at

    def _candidates(self, event: Event) -> list[Request]:
        return [wait for wait in self._session.pending if self._precedes(wait, event)]

    @staticmethod
    def _ends_with(wait: Request, end: Event) -> bool:
        # An agent that gave up waiting and ended its turn still obeys the hook.
        return not (wait.prompt is Prompt.BRIEF and end.kind is Kind.REPLIED)

    def _by_call(self, event: Event) -> list[Request]:
        call = self._session.call(event)
        if call.id in self._counted:
            return []
        remember(self._counted, call.id, None)
        if not call.fingerprint:
            # Some call went ahead, and nothing says which.
            for wait in self._candidates(event):
                wait.doubted = True
            return []
        for owed in self._owed:
            if _is_about(owed, event, call):
                self._owed.remove(owed)
                return []
        twins = [
            w for w in self._session.pending if w.prompt in _SETTLED_BY_CALLS and _is_about(w, event, call)
        ]
        if not twins:
            self._unclaimed.append((event, call))
            return []
        group = (event.subagent, call.fingerprint + twins[0].ask.call.path)
        earlier = self._twins_settled.pop(group, 0)
        settled = 1 + (earlier if any(twin.doubted for twin in twins) else 0)
        if settled >= len(twins):
            return twins
        remember(self._twins_settled, group, settled)
        for twin in twins:
            twin.doubted = True
        return []

    def _by_silence(self, event: Event) -> list[Request]:
        """Once no call is open, a prompt that was handed back cannot be up any more."""
        released = [wait for wait in self._candidates(event) if not wait.held]
        if not released or event.kind is not Kind.CALL_ENDED:
            return []
        pending = any(call.subagent == event.subagent for call in self._session.open_calls())
        return [] if pending else released
