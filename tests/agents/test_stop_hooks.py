"""Real agents with a slow Stop hook of the user's, which may send them back to work."""

import json
import time
from contextlib import closing

import pytest

from sayso.config import config_file
from tests.agents.copilot import Copilot, CopilotModel
from tests.agents.steps import Hang, Say
from tests.agents.test_qwen import qwen  # noqa: F401
from tests.support.fake_agent import enable
from tests.support.waiting import until

# It waits for a file, and prints what that holds.
SLOW_HOOK = "touch stopping; until [ -e verdict ]; do sleep 0.1; done; cat verdict; rm verdict stopping"
# Longer than a poll and an alert's grace.
ALERT_TIME = 2.5


@pytest.fixture
def copilot(tmux, home):
    with closing(CopilotModel()) as model:
        yield Copilot(tmux, model, home / "shop")


def add_stop_hook(agent):
    if agent.name == "copilot":
        hooks = {"agentStop": [{"type": "command", "bash": SLOW_HOOK, "timeoutSec": 600}]}
        (agent.config_dir / "hooks").mkdir()
        (agent.config_dir / "hooks" / "mine.json").write_text(json.dumps({"version": 1, "hooks": hooks}))
        return
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": SLOW_HOOK}]}]}
    if agent.hooks_file.exists():  # with comments
        agent.hooks_file.write_text(
            agent.hooks_file.read_text().replace("{", f'{{"hooks": {json.dumps(hooks)},', 1)
        )
    else:
        agent.hooks_file.write_text(json.dumps({"hooks": hooks}))


def give_verdict(agent, verdict):
    draft = agent.project / "draft"
    draft.write_text(json.dumps(verdict))
    draft.rename(agent.project / "verdict")


@pytest.mark.parametrize("name", ["claude", "codex", "qwen", "copilot"])
def test_a_turn_is_not_done_until_the_hook_lets_it_end(request, name, sayso, home):
    agent = request.getfixturevalue(name)
    add_stop_hook(agent)
    enable(name)
    config_file.save("command", "cat >> ~/alerts", "alerts")
    config_file.save("finished", ["command"], "alerts")
    sayso.serve()

    def stays_at_work():
        agent.wait_for_file("stopping")
        sayso.wait_session(state="thinking")
        deadline = time.monotonic() + ALERT_TIME
        while time.monotonic() < deadline:
            assert sayso.wait_session()["state"] == "thinking"
            time.sleep(0.1)
        assert not (home / "alerts").exists()

    agent.start()
    if name == "claude":
        # Only its heartbeat tells of a Stop hook, and a scripted model can reply before the first is read.
        sayso.wait_session(source="heartbeat")
    agent.prompt(Say("First try."), again := Hang(Say("Second try.")))
    stays_at_work()
    give_verdict(agent, {"decision": "block", "reason": "The tests still fail."})
    again.wait()
    sayso.wait_session(state="thinking")
    again.release()
    stays_at_work()
    give_verdict(agent, {})
    sayso.wait_session(5, state="done", activity="Second try.")
    until((home / "alerts").exists)
