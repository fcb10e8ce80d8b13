"""From a session's evidence to its state."""

import re
from dataclasses import dataclass, replace

from sayso.core.events import TURN_ENDS, Call, Event, Kind, Source
from sayso.core.session import Session
from sayso.core.states import State, has_faded

# A heartbeat still says "waiting" for this long after an answer.
_ANSWER_LAG = 1.5
# Agents announce a prompt seconds after it opens. One announced this soon after the heartbeat moved on
# is already over.
_ANNOUNCEMENT_LAG = 3.0
# The user's own hooks run between a reply and the turn's end, and agents stop them after this long.
_MAX_STOP_HOOK_TIME = 600.0
# A turn can be over before any poll has read its heartbeat. One has by then.
_POLL_LAG = 2.0
_MAX_ACTIVITY = 500
_BACKGROUND_WORK = "background work"


@dataclass(frozen=True, slots=True)
class Status:
    """A session's state, with the evidence's source and time, and a line on what it is doing."""

    state: State
    source: Source
    since: float
    activity: str = ""
    blocked: bool = False
    turn_ended: bool = False  # it stands for the end of a turn, and clears once seen
    is_unseen: bool = False  # the same, but it outlasts the state's fading


def status_of(session: Session, now: float) -> Status:
    return (
        _blocked_on_request(session, now)
        or _blocked_on_call(session, now)
        or _blocked_on_prompt(session, now)
        or _unblocked(session, now)
    )


def busy_with(session: Session, now: float) -> str:
    """What keeps the session from taking a message. Empty only if its turn has certainly ended."""
    if status_of(session, now).blocked or session.heartbeat_if(Kind.HEARTBEAT_DIALOG):
        return "a dialog is open"
    if session.live_subagents() or session.heartbeat_if(Kind.HEARTBEAT_BACKGROUND):
        return "background work is running"
    if session.open_calls() or not _turn_is_over(session):
        return "its turn has not ended"
    return ""


def is_in_turn(session: Session, now: float) -> bool:
    """Whether work would be cut off if the agent ended now. A shell left in the background is none."""
    status = status_of(session, now)
    if status.blocked:
        return True
    if status.state not in (State.THINKING, State.WORKING, State.REVIEW):
        return False
    if session.live_subagents():
        return True
    turn = _current_turn(session)
    if turn and turn.kind in TURN_ENDS:
        busy = session.heartbeat_if(Kind.HEARTBEAT_BUSY)
        return busy is not None and busy.at > turn.at
    return status.activity != _BACKGROUND_WORK


def _turn_is_over(session: Session) -> bool:
    """By evidence. A state that has merely faded is no end."""
    turn = _current_turn(session)
    heartbeat = _heartbeat(session)
    if heartbeat is None:
        return turn is None or (turn.kind in TURN_ENDS and not turn.background)
    if heartbeat.kind is not Kind.HEARTBEAT_IDLE:
        return False
    return turn is None or turn.kind in TURN_ENDS or heartbeat.at >= turn.at


def _heartbeat(session: Session) -> Event | None:
    return None if session.heartbeat_if(Kind.HEARTBEAT_LOST) else session.heartbeat


def _current_turn(session: Session) -> Event | None:
    """The newest event of the turn, unless an earlier process left that turn unfinished."""
    turn = session.turn
    if turn and turn.kind not in TURN_ENDS and session.is_history(turn):
        return None
    return turn


def _status(evidence: Event, state: State, activity: str = "") -> Status:
    return Status(state, evidence.source, evidence.at, activity)


def _describe(call: Call) -> str:
    return f"{call.tool}: {call.summary}" if call.summary else call.tool


# Blocked


def _blocked_on_request(session: Session, now: float) -> Status | None:
    held = [request for request in session.pending if request.held]
    requests = held or [r for r in session.pending if not has_faded(State.WAITING, now - r.at)]
    if not requests:
        return None
    first = requests[0]
    return Status(State.WAITING, Source.HOOK, first.at, _describe(first.ask.call), blocked=True)


def _blocked_on_call(session: Session, now: float) -> Status | None:
    """The agent has said that it shows a prompt for a call, and the call has not started since."""
    if not session.call_prompts:
        return None
    for event in session.open_calls():
        prompt = session.call_prompts.get(event.call.id)
        if prompt is None or has_faded(State.WAITING, now - prompt.at):
            continue
        if prompt.at > session.call_starts.get(event.call.id, -1.0):
            return Status(State.WAITING, prompt.source, prompt.at, _describe(event.call), blocked=True)
    return None


def _blocked_on_prompt(session: Session, now: float) -> Status | None:
    """A heartbeat or a notification says that some prompt is up."""
    if heartbeat := _waiting_heartbeat(session):
        lags_behind_answer = heartbeat.at <= session.answered_at and now - session.answered_at < _ANSWER_LAG
        return None if lags_behind_answer else _at_prompt(session, heartbeat)
    prompt = session.prompt
    if prompt is None or has_faded(State.WAITING, now - prompt.at):
        return None
    if prompt.at <= _moved_on_at(session):
        return None
    return _at_prompt(session, prompt)


def _waiting_heartbeat(session: Session) -> Event | None:
    if heartbeat := session.heartbeat_if(Kind.HEARTBEAT_WAITING):
        return heartbeat
    turn = _current_turn(session)
    if turn and turn.kind not in TURN_ENDS:
        return session.heartbeat_if(Kind.HEARTBEAT_DIALOG)
    return None  # between turns, a dialog is a menu that the user called up


def _moved_on_at(session: Session) -> float:
    """The time of the last sign that no earlier prompt is up."""
    times = [session.process_started, session.answered_at]
    if heartbeat := _heartbeat(session):
        times.append(heartbeat.at + _ANNOUNCEMENT_LAG)
    if session.turn:
        times.append(session.turn.at)
    if session.call_progress:
        times.append(session.call_progress.at)
    return max(times)


def _at_prompt(session: Session, sign: Event) -> Status:
    calls = session.unstarted_calls()
    activity = _describe(calls[0].call) if len(calls) == 1 else sign.label
    return Status(State.WAITING, sign.source, sign.at, activity, blocked=True)


# Not blocked


def _unblocked(session: Session, now: float) -> Status:
    turn = _current_turn(session)
    if turn and turn.kind in TURN_ENDS:
        return _after_turn(session, turn, now)
    heartbeat = session.heartbeat
    if heartbeat and (turn is None or heartbeat.at >= turn.at):
        if heartbeat.kind is Kind.HEARTBEAT_BACKGROUND:
            return _status(heartbeat, State.WORKING, _BACKGROUND_WORK)
        if heartbeat.kind is Kind.HEARTBEAT_IDLE:
            # Esc before any output leaves no other trace.
            return _status(heartbeat, State.IDLE)
    if sign := turn or session.heartbeat_if(Kind.HEARTBEAT_BUSY):
        return _in_turn(session, now, between_calls=_status(sign, State.THINKING))
    if session.opened:
        return _status(session.opened, State.IDLE)
    return Status(State.IDLE, Source.PROCESS, session.first_seen)


def _in_turn(session: Session, now: float, *, between_calls: Status) -> Status:
    calls = session.open_calls()
    writing_calls = [event for event in calls if not event.call.read_only]
    if writing_calls:
        status = _status(writing_calls[-1], State.WORKING, _describe(writing_calls[-1].call))
    elif calls:
        status = _status(calls[-1], State.REVIEW, _describe(calls[-1].call))
    else:
        status = between_calls

    # A live process with a busy heartbeat or an open call is at work, however long it has been silent.
    heartbeat = _heartbeat(session)
    has_busy_heartbeat = heartbeat is not None and heartbeat.kind is not Kind.HEARTBEAT_IDLE
    if session.facts.process and (has_busy_heartbeat or calls):
        return status
    if has_faded(status.state, now - session.active_at):
        return Status(State.IDLE, status.source, session.active_at)
    return status


def _after_turn(session: Session, end: Event, now: float) -> Status:
    if status := _still_at_work(session, end, now):
        return status
    if end.kind is Kind.INTERRUPTED:
        return _status(end, State.IDLE, end.label or "interrupted")
    if end.kind is Kind.FAILED:
        state = State.FAILED
    elif end.question:
        state = State.WAITING
    else:
        state = State.DONE
    if session.seen_at >= end.at or session.is_history(end):
        return _status(end, State.IDLE)
    status = replace(_status(end, state, _gist(session, end) or end.label), is_unseen=True)
    # A question waits for as long as someone is known to be there for the answer.
    still_asks = state is State.WAITING and session.facts.process is not None
    if has_faded(state, now - end.at) and not still_asks:
        return replace(status, state=State.IDLE)
    return replace(status, turn_ended=True)


def _still_at_work(session: Session, end: Event, now: float) -> Status | None:
    """Work that outlasts the reply, or a next turn that only the heartbeat shows so far."""
    background = session.heartbeat_if(Kind.HEARTBEAT_BACKGROUND)
    if background and end.kind is not Kind.FAILED:
        return _status(background, State.WORKING, _BACKGROUND_WORK)

    idle = session.heartbeat_if(Kind.HEARTBEAT_IDLE)
    is_idle_since = idle is not None and idle.at >= end.at
    if end.kind is Kind.REPLIED and not is_idle_since and (end.background or session.live_subagents()):
        status = _in_turn(session, now, between_calls=_status(end, State.WORKING, _BACKGROUND_WORK))
        if status.state is not State.IDLE:
            return status

    busy = session.heartbeat_if(Kind.HEARTBEAT_BUSY)
    if busy and busy.at > end.at:
        return _in_turn(session, now, between_calls=_status(busy, State.THINKING))
    if busy and _may_go_on(session, end, busy, now):
        return _status(busy, State.THINKING)
    # That heartbeat is from before the turn, so the next poll may find it busy.
    if idle and not is_idle_since and now - end.at < _POLL_LAG and _may_go_on(session, end, idle, now):
        return _status(end, State.THINKING)
    return None


def _may_go_on(session: Session, end: Event, heartbeat: Event, now: float) -> bool:
    """A hook of the user's may still send the agent back to work, and the heartbeat will tell."""
    # A heartbeat that is made up from hooks says nothing of the time after the last one.
    if end.kind is not Kind.REPLIED or heartbeat.source is not Source.HEARTBEAT:
        return False
    return not session.is_history(end) and now - end.at < _MAX_STOP_HOOK_TIME


def _gist(session: Session, end: Event) -> str:
    """One line of the reply, without Markdown's marks."""
    text = end.text
    if not text and session.reply:
        text = session.reply.text
    # A question stands at the end of a reply, and the gist of any other at its start.
    line = text.strip().rpartition("\n")[2] if end.question else text.strip().partition("\n")[0]
    return re.sub(r"\*\*|`|^#+ ", "", line[:_MAX_ACTIVITY])
