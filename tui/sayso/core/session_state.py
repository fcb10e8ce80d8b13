"""From a session's evidence to its state."""

import re
from dataclasses import dataclass, replace

from sayso.core.events import TURN_ENDS, Event, Kind, Source
from sayso.core.session import Session
from sayso.core.states import State, has_faded

# A heartbeat still says "waiting" for a moment after an answer.
_ANSWER_LAG = 1.5
# Agents announce a dialog seconds after it opens. If the heartbeat only just moved on, it is over.
_ANNOUNCEMENT_LAG = 3.0


@dataclass(frozen=True, slots=True)
class Reading:
    state: State
    source: Source
    since: float
    activity: str = ""
    blocked: bool = False
    turn_ended: bool = False  # it stands for the end of a turn, and clears once seen


def read(session: Session, now: float) -> Reading:
    return _blocked(session, now) or _unblocked(session, now)


def busy_with(session: Session, now: float) -> str:
    """What keeps the session from taking a message. Empty only if its turn has certainly ended."""
    reading, turn, pulse = read(session, now), _current_turn(session), session.heartbeat
    if reading.blocked or (pulse and pulse.kind is Kind.HEARTBEAT_DIALOG):
        return "a dialog is open"
    if session.live_subagents() or (pulse and pulse.kind is Kind.HEARTBEAT_BACKGROUND):
        return "background work is running"
    if pulse:
        is_over = pulse.kind is Kind.HEARTBEAT_IDLE and (
            turn is None or turn.kind in TURN_ENDS or pulse.at >= turn.at
        )
    else:
        # A state that has merely faded is no end.
        is_over = turn is None or (turn.kind in TURN_ENDS and not turn.background)
    return "" if is_over and not session.open_calls() else "its turn has not ended"


def _from(event: Event, state: State, activity: str = "") -> Reading:
    return Reading(state, event.source, event.at, activity)


def _blocked(session: Session, now: float) -> Reading | None:
    waits = [wait for wait in session.pending if wait.held or not has_faded(State.WAITING, now - wait.at)]
    if waits:
        first = next((wait for wait in waits if wait.held), waits[0])
        call = first.ask.call
        return Reading(State.WAITING, Source.HOOK, first.at, _doing(call.tool, call.summary), blocked=True)
    for made in session.open_calls() if session.dialogs else ():
        dialog, started = session.dialogs.get(made.call.id), session.started.get(made.call.id, -1.0)
        if dialog and dialog.at > started and not has_faded(State.WAITING, now - dialog.at):
            return replace(
                _from(dialog, State.WAITING, _doing(made.call.tool, made.call.summary)), blocked=True
            )
    pulse, prompt = session.heartbeat, session.prompt
    turn = _current_turn(session)
    in_turn = turn is not None and turn.kind not in TURN_ENDS
    if pulse and (pulse.kind is Kind.HEARTBEAT_WAITING or (pulse.kind is Kind.HEARTBEAT_DIALOG and in_turn)):
        if pulse.at <= session.answered_at and now - session.answered_at < _ANSWER_LAG:
            return None
        return _in_dialog(session, pulse)
    if prompt is None or has_faded(State.WAITING, now - prompt.at):
        return None
    moved_on = max(
        session.born,
        session.answered_at,
        pulse.at + _ANNOUNCEMENT_LAG if pulse else 0.0,
        *(event.at for event in (session.turn, session.progress) if event),
    )
    return _in_dialog(session, prompt) if prompt.at > moved_on else None


def _in_dialog(session: Session, sign: Event) -> Reading:
    pending = [event.call for event in session.open_calls() if event.call.id not in session.started]
    activity = _doing(pending[0].tool, pending[0].summary) if len(pending) == 1 else sign.label
    return replace(_from(sign, State.WAITING, activity), blocked=True)


def _current_turn(session: Session) -> Event | None:
    turn = session.turn
    cut_short_earlier = turn and turn.kind not in TURN_ENDS and session.is_history(turn)
    return None if cut_short_earlier else turn


def _unblocked(session: Session, now: float) -> Reading:
    turn, pulse = _current_turn(session), session.heartbeat
    if turn and turn.kind in TURN_ENDS:
        return _after_turn(session, turn, now)
    if pulse and pulse.kind is Kind.HEARTBEAT_BACKGROUND and (turn is None or pulse.at >= turn.at):
        return _from(pulse, State.WORKING, "background work")
    if pulse and pulse.kind is Kind.HEARTBEAT_IDLE and (turn is None or pulse.at >= turn.at):
        # Esc before any output leaves no other trace.
        return _from(pulse, State.IDLE)
    if mark := turn or (pulse if pulse and pulse.kind is Kind.HEARTBEAT_BUSY else None):
        return _in_turn(session, mark, now)
    if session.opened:
        return _from(session.opened, State.IDLE)
    return Reading(State.IDLE, Source.PROCESS, session.first_seen)


def _in_turn(session: Session, mark: Event, now: float, otherwise: State = State.THINKING) -> Reading:
    calls = session.open_calls()
    if calls:
        shown = next((event for event in reversed(calls) if not event.call.read_only), calls[-1])
        state = State.REVIEW if shown.call.read_only else State.WORKING
        reading = _from(shown, state, _doing(shown.call.tool, shown.call.summary))
    else:
        reading = _from(mark, otherwise, "background work" if otherwise is State.WORKING else "")
    busy = session.heartbeat is not None and session.heartbeat.kind is not Kind.HEARTBEAT_IDLE
    vouched_for = session.facts.process is not None and (busy or bool(calls))
    if not vouched_for and has_faded(reading.state, now - session.active_at):
        return Reading(State.IDLE, reading.source, session.active_at)
    return reading


def _after_turn(session: Session, end: Event, now: float) -> Reading:
    pulse = session.heartbeat
    if pulse and pulse.kind is Kind.HEARTBEAT_BACKGROUND and end.kind is not Kind.FAILED:
        return _from(pulse, State.WORKING, "background work")
    idle = pulse is not None and pulse.kind is Kind.HEARTBEAT_IDLE and pulse.at >= end.at
    if end.kind is Kind.REPLIED and not idle and (end.background or session.live_subagents()):
        busy = _in_turn(session, end, now, otherwise=State.WORKING)
        if busy.state is not State.IDLE:
            return busy
    if pulse and pulse.kind is Kind.HEARTBEAT_BUSY and pulse.at > end.at:
        return _in_turn(session, pulse, now)
    if end.kind is Kind.INTERRUPTED:
        return _from(end, State.IDLE, end.label or "interrupted")
    state = State.FAILED if end.kind is Kind.FAILED else State.WAITING if end.question else State.DONE
    if session.seen_at >= end.at or session.is_history(end) or has_faded(state, now - end.at):
        return _from(end, State.IDLE)
    text = session.reply.text.strip() if session.reply and not end.text else end.text.strip()
    # A question stands at the end of a reply, and the gist of any other at its start.
    line = text.rpartition("\n")[2] if end.question else text.partition("\n")[0]
    line = re.sub(r"\*\*|`|^#+ ", "", line[:500])
    return replace(_from(end, state, line or end.label), turn_ended=True)


def _doing(tool: str, summary: str) -> str:
    return f"{tool}: {summary}" if summary else tool
