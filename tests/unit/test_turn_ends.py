"""A reply ends a turn only once the heartbeat agrees."""

import pytest

from sayso.core.events import Event, Kind, Report, Source
from sayso.core.session_state import busy_with
from tests.support.story import KEY, Story


def beats(story, kind, source=Source.HEARTBEAT):
    story.now += 0.001
    story.board.report(Report(KEY, story.now, source, events=[Event(kind, story.now, source)]))


@pytest.fixture
def story():
    story = Story()
    beats(story, Kind.HEARTBEAT_BUSY)
    return story


@pytest.mark.parametrize(("question", "state"), [(False, "done"), (True, "waiting")])
def test_a_reply_waits_for_the_heartbeat(story, question, state):
    story.happens(Kind.REPLIED, question=question)
    story.passes(300)
    assert (story.row.state, story.row.turn_ended) == ("thinking", False)
    assert busy_with(story.session, story.now)
    beats(story, Kind.HEARTBEAT_IDLE)
    assert (story.row.state, story.row.new_reply) == (state, True)
    assert not busy_with(story.session, story.now)


@pytest.mark.parametrize(("end", "state"), [(Kind.FAILED, "failed"), (Kind.INTERRUPTED, "idle")])
def test_other_ends_do_not_wait(story, end, state):
    story.happens(end)
    assert story.row.state == state


def test_a_heartbeat_that_stays_busy_longer_than_any_hook_is_overruled(story):
    story.happens(Kind.REPLIED)
    story.passes(601)
    assert story.row.state == "done"


def test_a_turn_that_is_quicker_than_a_poll_waits_for_the_next_one(story):
    beats(story, Kind.HEARTBEAT_IDLE)
    story.happens(Kind.TURN_STARTED)
    story.happens(Kind.REPLIED)
    assert story.row.state == "thinking"
    story.passes(3)
    assert story.row.state == "done"


def test_a_lost_heartbeat_holds_nothing_up(story):
    beats(story, Kind.HEARTBEAT_LOST)
    story.happens(Kind.REPLIED)
    assert story.row.state == "done"
    assert not busy_with(story.session, story.now)


def test_nor_does_one_that_was_made_up_from_hooks(story):
    beats(story, Kind.HEARTBEAT_BUSY, Source.HOOK)
    story.happens(Kind.REPLIED)
    assert story.row.state == "done"
