"""How long a request is held, and which evidence settles it."""

import math

import pytest

from sayso.core.events import Call, Event, Facts, Kind, Report, Source
from sayso.core.request import Actor, Decision, Outcome, Prompt
from tests.support.story import KEY, PROCESS, Story, call

PANE = {"pane": "%1", "tmux": "/socket"}


@pytest.mark.parametrize(
    ("prompt", "wait", "facts", "held"),
    [
        (Prompt.RACING, 600, {}, 600),
        (Prompt.RACING, math.inf, {}, math.inf),
        (Prompt.HIDDEN, 600, PANE, 600),
        (Prompt.HIDDEN, math.inf, PANE, 3600),
        (Prompt.HIDDEN, 600, {}, 25),
        (Prompt.BRIEF, 600, PANE, 25),
        (Prompt.BRIEF, 5, PANE, 5),
        (Prompt.NONE, 600, PANE, 0),
    ],
)
def test_the_hold_table(prompt, wait, facts, held):
    story = Story(wait, **facts)
    assert story.board.deadline(story.asks(prompt=prompt)) - story.now == pytest.approx(held)


def test_an_expired_request_leaves_the_session_blocked_until_its_call_goes_ahead():
    story = Story(wait=60)
    story.asks()
    story.passes(61)
    assert [(end.outcome, end.decision) for end in story.endings] == [(Outcome.EXPIRED, None)]
    assert (story.row.blocked, story.row.held) == (True, 0)
    story.happens(Kind.CALL_STARTED, call=call("make", "1"))
    assert not story.row.blocked


def test_a_call_settles_only_its_own_request():
    story = Story()
    one, two, subagents = story.asks("one"), story.asks("two"), story.asks("one", subagent="s")
    story.happens(Kind.CALL_STARTED, call=call("unrelated", "0"))
    story.happens(Kind.CALL_STARTED, call=call("one", "1"))
    story.passes(0.1)
    assert [(r.held, r.may_be_settled) for r in (one, two, subagents)] == [
        (False, False),
        (True, False),
        (True, False),
    ]


def test_a_relative_path_in_the_transcript_matches_by_whole_parts():
    story = Story()
    near, far = story.asks(path="/x/data.txt"), story.asks(path="/x/a.txt")
    story.happens(Kind.CALL_ENDED, call=call("make", "1", path="a.txt"))
    assert (near.held, far.held) == (True, False)


def test_twins_may_be_settled_until_both_are():
    story = Story()
    twins = [story.asks(), story.asks()]
    story.happens(Kind.CALL_STARTED, call=call("make", "1"))
    story.happens(Kind.CALL_ENDED, call=call("make", "1"))
    story.passes(0.1)
    assert [(twin.held, twin.may_be_settled) for twin in twins] == [(True, True)] * 2
    story.happens(Kind.CALL_STARTED, call=call("make", "2"))
    assert not any(twin.held for twin in twins)


def test_a_call_that_sayso_allowed_does_not_settle_its_twin():
    story = Story()
    first, second = story.asks(), story.asks()
    story.board.answer(first, Decision(allow=True), Actor.KEY)
    story.happens(Kind.CALL_STARTED, call=call("make", "1"))
    story.passes(0.1)
    assert (second.held, second.may_be_settled) == (True, False)


def test_an_unknown_call_only_casts_doubt():
    story = Story()
    requests = [story.asks("one"), story.asks("two")]
    story.happens(Kind.CALL_ENDED, call=Call("never seen"))
    story.passes(0.1)
    assert [(each.held, each.may_be_settled) for each in requests] == [(True, True)] * 2


def test_a_request_that_another_hook_beat_gets_no_card():
    story = Story()
    story.happens(Kind.CALL_STARTED, call=call("make", "1"))
    assert not story.asks().held


def test_an_old_call_settles_nothing():
    story = Story()
    request = story.asks()
    story.happens(Kind.CALL_STARTED, ago=5, call=call("make", "1"))
    story.happens(Kind.REPLIED, ago=4)
    story.happens(Kind.HEARTBEAT_IDLE, ago=3)
    story.passes(1)
    assert request.held


def test_a_heartbeat_that_moves_on_settles_the_dialogs_but_not_a_background_subagent():
    story = Story(**PANE)
    main, background = story.asks("one"), story.asks("two", Prompt.HIDDEN, subagent="s")
    story.happens(Kind.HEARTBEAT_WAITING)
    story.passes(2)
    story.happens(Kind.HEARTBEAT_BUSY)
    story.passes(0.1)
    assert main.held
    story.passes(0.3)
    assert (main.held, background.held) == (False, True)
    story.happens(Kind.REPLIED)
    assert background.held
    story.happens(Kind.SUBAGENT_ENDED, subagent="s")
    assert not background.held


def test_a_new_dialog_settles_the_one_before_it():
    story = Story()
    first = story.asks("one")
    story.happens(Kind.HEARTBEAT_WAITING)
    story.passes(2)
    second = story.asks("two")
    story.passes(0.05)
    story.happens(Kind.HEARTBEAT_WAITING)
    story.passes(0.5)
    story.passes(0.5)
    assert (first.held, second.held) == (False, True)


def test_traceless_requests_are_doubted_only_while_there_are_several():
    story = Story()
    story.happens(Kind.HEARTBEAT_WAITING)
    one, two = story.asks("one", traceless=True), story.asks("two", traceless=True)
    story.passes(0.1)
    assert one.may_be_settled
    story.board.answer(two, Decision(allow=False), Actor.KEY)
    story.passes(0.1)
    assert not one.may_be_settled


def test_an_old_end_of_the_session_leaves_a_later_request_alone():
    story = Story()
    request = story.asks()
    story.board.report(
        Report(
            KEY,
            story.now - 60,
            Source.HOOK,
            Facts(process=PROCESS),
            [Event(Kind.CLOSED, story.now - 60, Source.HOOK)],
        )
    )
    assert request.held
