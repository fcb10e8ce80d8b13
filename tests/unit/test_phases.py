"""A request's phases, and that the board announces each change."""

import pytest

from sayso.core.board import Board
from sayso.core.events import Call, Kind
from sayso.core.phases import TRANSITIONS, Phase, TransitionError
from sayso.core.request import Actor, Decision, Prompt
from tests.support.story import KEY, PROCESS, Story

STEPS = {
    "answer": lambda story, request: story.board.answer(request, Decision(allow=True), Actor.KEY),
    "release": lambda story, request: story.board.release(request, Actor.KEY),
    "expire": lambda story, request: story.passes(601),
    "withdraw": lambda story, request: story.board.withdraw(request),
    "end the turn": lambda story, request: story.happens(Kind.REPLIED),
    "exit": lambda story, request: story.board.process_ended(PROCESS),
    "vanish": lambda story, request: story.board.vanished(KEY, PROCESS),
    "shorten the wait": lambda story, request: story.board.set_wait(0),
    "reset": lambda story, request: story.board.reset("the clock was set back"),
    "move": lambda story, request: story.board.move(request),
}


def test_every_phase_is_reached_and_none_leads_back_to_held():
    assert set(TRANSITIONS.values()) == set(Phase) - {Phase.NEW}
    assert [before for (before, _), after in TRANSITIONS.items() if after is Phase.HELD] == [Phase.NEW]


@pytest.mark.parametrize(
    ("prompt", "steps", "phase", "outcomes"),
    [
        (Prompt.RACING, [], Phase.HELD, []),
        (Prompt.RACING, ["answer"], Phase.OVER, ["allowed"]),
        (Prompt.RACING, ["release"], Phase.RELEASED, ["handed back"]),
        (Prompt.RACING, ["expire"], Phase.RELEASED, ["expired"]),
        (Prompt.RACING, ["expire", "end the turn"], Phase.OVER, ["expired"]),
        (Prompt.RACING, ["release", "exit"], Phase.OVER, ["handed back"]),
        (Prompt.RACING, ["withdraw"], Phase.OVER, ["settled elsewhere"]),
        (Prompt.RACING, ["move"], Phase.MOVED, []),
        (Prompt.SOFT_GATE, ["release"], Phase.OVER, ["handed back"]),
    ],
)
def test_a_request_has_at_most_one_ending(prompt, steps, phase, outcomes):
    story = Story()
    request = story.asks(prompt=prompt)
    for step in steps:
        STEPS[step](story, request)
    assert request.phase is phase
    assert [ending.outcome for ending in story.endings] == outcomes
    assert (request.id in story.board.requests) == (phase is Phase.HELD)
    assert (request in story.session.pending) == (phase in (Phase.HELD, Phase.RELEASED))


@pytest.mark.parametrize("first", ["answer", "release", "withdraw", "move"])
def test_only_a_held_request_can_be_answered(first):
    story = Story()
    request = story.asks()
    STEPS[first](story, request)
    endings = list(story.endings)
    with pytest.raises(TransitionError):
        STEPS["answer"](story, request)
    assert story.endings == endings


@pytest.fixture
def changes(monkeypatch):
    """One item for each change that a story's board publishes."""
    published = []
    monkeypatch.setattr(
        "tests.support.story.Board", lambda clock, wait: Board(clock, wait, lambda: published.append(1))
    )
    return published


@pytest.mark.parametrize("step", STEPS)
def test_each_change_publishes_itself(step, changes):
    story = Story()
    request = story.asks()
    changes.clear()
    STEPS[step](story, request)
    assert changes


def test_a_poll_publishes_a_doubt_and_otherwise_nothing(changes):
    story = Story()
    story.asks("one")
    story.asks("two")
    story.passes(1)
    changes.clear()
    story.passes(1)
    assert not changes
    story.happens(Kind.CALL_ENDED, call=Call("never seen"))
    changes.clear()
    story.passes(1)
    assert changes


def test_a_fade_is_published_and_noted_though_no_view_looks(changes):
    story = Story()
    story.happens(Kind.TURN_STARTED)
    changes.clear()
    story.passes(1800)
    assert changes
    story.happens(Kind.TURN_STARTED)
    assert [change.state for change in story.session.timeline][-3:] == ["thinking", "idle", "thinking"]
    assert story.row.since == story.now
