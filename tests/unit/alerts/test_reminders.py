"""When a session that stays blocked alerts again."""

import pytest

from sayso.alerts import alert_text
from sayso.core.events import Kind
from sayso.core.request import Actor, Decision
from tests.unit.alerts.test_detection import AlertStory


class ReminderStory(AlertStory):
    def __init__(self):
        super().__init__()
        self.remind_after = 300

    def minutes_pass(self, minutes):
        self.waits(minutes * 60, step=1)

    @property
    def minutes_waited(self):
        """For each burst of reminders, how long each of its alerts says that it has waited."""
        bursts = [burst for burst in self.bursts if burst[0].waited is not None]
        return [[round(alert.waited / 60) for alert in burst] for burst in bursts]


@pytest.fixture
def story():
    return ReminderStory()


def test_the_intervals_grow_and_each_reminder_is_pushed(story):
    story.asks()
    story.minutes_pass(12 * 60)
    assert story.minutes_waited == [[5], [20], [50], [110], [230], [470], [710]]
    assert len(story.pushes) == 8
    (active,) = story.schedule.active_alerts()
    assert (active.reminders, active.is_pushed) == (7, True)


def test_a_reminder_says_how_long_the_session_has_waited(story):
    story.happens(Kind.HEARTBEAT_WAITING, label="permission prompt", ago=600)
    story.minutes_pass(6)
    message = alert_text.message(story.bursts[-1])
    assert message.title == "agent still needs permission"
    assert message.body.endswith(" on box, waiting for 15m")


def test_blocks_that_began_apart_remind_together(story):
    story.asks("one")
    story.minutes_pass(2)
    story.asks("two")
    story.minutes_pass(30)
    assert story.minutes_waited == [[5, 3], [20, 18]]


def test_an_answer_ends_them_and_a_finished_turn_has_none(story):
    request = story.asks()
    story.minutes_pass(6)
    story.board.answer(request, Decision(allow=True), Actor.KEY)
    story.turn()
    story.minutes_pass(50)
    assert story.minutes_waited == [[5]]


def test_a_mute_ends_them_for_good_but_not_for_a_block_that_begins_during_it(story):
    story.asks("known")
    story.minutes_pass(1)
    story.schedule.mute(until=story.now + 1800)
    story.minutes_pass(10)
    story.asks("missed")
    story.minutes_pass(24)
    assert story.minutes_waited == []
    story.minutes_pass(2)
    assert [[alert.detail for alert in burst] for burst in story.bursts] == [
        ["Bash: known"],
        ["Bash: missed"],
    ]


def test_ending_a_mute_early_brings_them_back(story):
    story.asks()
    story.minutes_pass(1)
    story.schedule.mute(until=story.now + 1800)
    story.minutes_pass(9)
    story.schedule.unmute(story.now)
    story.minutes_pass(6)
    assert story.minutes_waited == [[15]]
