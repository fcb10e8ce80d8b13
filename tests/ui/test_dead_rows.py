"""The board's keys on the row of a session whose agent has died."""

import pytest

from sayso.protocol.wire import UserError
from sayso.ui.key_guard import PAUSE, TYPING_PAUSE

pytestmark = pytest.mark.anyio


@pytest.fixture
def attempts(monkeypatch):
    """The projects that the view has tried to resume. The real thing is tested in a terminal."""
    projects = []

    def resume(session):
        projects.append(session.project)
        raise UserError("tmux is asleep")

    monkeypatch.setattr("sayso.setup.resuming.resume", resume)
    return projects


async def kill_in_turn(user, *agents):
    for agent in agents:
        hook = agent.fire("UserPromptSubmit", prompt="Fix the cart")
        await user.until(lambda hook=hook: not hook.waiting)
        await user.sees("thinking")
        agent.kill()
        await user.stops_seeing("thinking")
    await user.until(lambda: user.text().count("died in mid-turn") == len(agents))


async def press_alone(user, key):
    await user.waits(TYPING_PAUSE)
    await user.press(key)
    await user.waits(2 * PAUSE)


async def test_a_lone_key_resumes_and_a_word_does_not(start, fake, attempts):
    agent = fake()
    async with start() as user:
        await kill_in_turn(user, agent)
        await user.sees("✗ failed", "b resume", "Claude Code has died")
        await user.types("but why", gap=0.1)
        await user.waits(TYPING_PAUSE)
        assert attempts == []
        await press_alone(user, "b")
        await user.sees("Cannot resume shop: tmux is asleep.")
        assert attempts == ["shop"]


@pytest.mark.parametrize("key", "gmxd")
async def test_keys_that_need_a_running_agent_say_so(start, fake, key):
    agent = fake()
    async with start() as user:
        await kill_in_turn(user, agent)
        await press_alone(user, key)
        await user.sees("shop is not running. Press b")
        assert len(user.app.screen_stack) == 1


async def test_reading_it_keeps_the_row_and_dismissing_removes_it(start, fake):
    agent = fake()
    async with start() as user:
        await kill_in_turn(user, agent)
        await press_alone(user, "enter")
        await user.sees("It died in mid-turn. Press b", "Fix the cart")
        await press_alone(user, "escape")
        await user.sees("✗ failed")
        await press_alone(user, "c")
        await user.sees("No agents are running")


async def test_resuming_all_asks_first(start, fake, attempts):
    agents = fake(), fake(project="api")
    async with start() as user:
        await kill_in_turn(user, *agents)
        await user.sees("B resume all")
        await press_alone(user, "B")
        await user.sees("Resume 2 sessions?", "shop, api")
        assert attempts == []
        await user.answers("y")
        await user.until(lambda: attempts == ["shop", "api"])
