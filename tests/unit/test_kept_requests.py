"""Which requests stay held after their countdown."""

import math

import pytest

from sayso.core.events import Kind
from sayso.core.request import Outcome, Prompt
from sayso.protocol import snapshot_builder
from tests.support.story import Story, call


@pytest.fixture
def story():
    story = Story(wait=60, pane="%1", tmux="/tmp/tmux")
    story.board.keeps_requests = True
    return story


def view(story):
    (request,) = snapshot_builder.snapshot(story.board).requests
    return request


def outcomes(story):
    return [ending.outcome for ending in story.endings]


def test_a_racing_request_is_kept_until_its_call_goes_ahead(story):
    request = story.asks()
    assert (view(story).deadline, view(story).may_be_kept) == (request.opened + 60, True)
    story.passes(60)
    assert (view(story).deadline, view(story).is_kept) == (None, True)
    story.passes(3 * 86400)
    assert (story.row.blocked, story.row.held) == (True, 1)
    story.happens(Kind.CALL_STARTED, call=call("make", "1"))
    assert outcomes(story) == [Outcome.SETTLED]


@pytest.mark.parametrize("prompt", [Prompt.HIDDEN, Prompt.BRIEF, Prompt.GATE, Prompt.SOFT_GATE])
def test_a_request_that_holds_its_agent_up_expires(story, prompt):
    story.asks(prompt=prompt)
    assert not view(story).may_be_kept
    story.passes(60)
    assert outcomes(story) == [Outcome.EXPIRED]


def test_a_request_whose_agent_stops_listening_expires(story):
    story.asks(longest_hold=120)
    story.passes(60)
    assert outcomes(story) == [Outcome.EXPIRED]


def test_a_hidden_prompt_that_shows_after_all_is_kept(story):
    story.asks(prompt=Prompt.HIDDEN)
    story.happens(Kind.HEARTBEAT_WAITING, label="permission prompt")
    story.passes(1)
    story.passes(60)
    assert view(story).is_kept


def test_a_kept_request_follows_both_settings(story):
    request = story.asks()
    story.passes(61)
    story.board.set_wait(300)
    assert (view(story).deadline, view(story).is_kept) == (request.opened + 300, False)
    story.board.set_wait(math.inf)
    assert (view(story).deadline, view(story).is_kept) == (None, False)
    story.board.set_wait(60)
    assert view(story).is_kept
    story.board.keeps_requests = False
    story.board.set_wait(60)
    assert outcomes(story) == [Outcome.EXPIRED]
