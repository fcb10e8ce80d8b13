"""The real Copilot CLI on the board, and at the gate."""

import shutil
from contextlib import closing
from typing import ClassVar

import pytest

from tests.agents.copilot import Copilot, CopilotModel
from tests.agents.steps import Say, Shell, Subagent, Tool
from tests.agents.watched import Watched, finish_a_turn


@pytest.fixture
def agent(tmux, home):
    with closing(CopilotModel()) as model:
        yield Copilot(tmux, model, home / "shop")


class TestCopilot(Watched):
    mode = "gate"
    shell = "bash"
    tokens: ClassVar = {"input": 1000, "cached": 200, "output": 30}
    subagent_end = Say("Made it.")
    question = Tool(
        "ask_user", {"message": "Which one?", "requestedSchema": {"properties": {"pick": {"type": "string"}}}}
    )

    @pytest.mark.agent_fault(reason="Copilot can stay marked as working after a turn is stopped at once")
    def test_turns_that_end_in_every_way(self, agent, board):
        super().test_turns_that_end_in_every_way(agent, board)


@pytest.fixture
def gate(agent, sayso):
    sayso.run("hooks", "enable", "copilot", "--mode", "gate")
    sayso.serve()
    (agent.project / "build").mkdir()
    return sayso


def held(gate):
    [request] = gate.wait_requests(1)
    assert (request["agent"], request["prompt"]) == ("copilot", "soft_gate")
    return request["id"]


def test_the_gate_holds_commands_that_copilot_would_just_run(agent, gate):
    agent.start("--yolo").prompt(Subagent(Shell("rm -rf build")), Say("Left it."))
    gate.run("deny", held(gate), "-m", "That is the only copy")
    agent.model.wait_for("That is the only copy")
    gate.wait_session(state="done", activity="Left it.")

    agent.prompt(Shell("rm -rf build"))
    held(gate)
    agent.escape()
    gate.wait_requests(0)
    gate.wait_session(state="idle")
    assert (agent.project / "build").exists()

    agent.prompt(Shell("rm -rf build"), Say("Gone."))
    gate.run("allow", held(gate))
    gate.wait_session(state="done", activity="Gone.")
    assert not (agent.project / "build").exists()


def test_no_answer_at_the_gate_overrides_copilots_own_rules(agent, gate):
    agent.start("--deny-tool", "shell(rm)")
    for answer in ("allow", "release"):
        agent.prompt(Shell("rm -rf build"), Say(f"UserError after {answer}."))
        gate.run(answer, held(gate))
        gate.wait_session(state="done", activity=f"UserError after {answer}.")
    assert (agent.project / "build").exists()

    agent.prompt(Shell("git push --force"))
    gate.run("allow", held(gate))
    agent.wait_for_dialog()
    gate.wait_session(blocked=True, activity="bash: git push --force")
    assert gate.requests() == []


def test_a_headless_run_is_not_held_but_obeys_a_deny_rule(agent, gate):
    gate.run("rules", "add", "deny", "rm")
    assert agent.headless(Shell("touch made.txt"), Shell("rm -rf build")).wait_exit(90) == 0
    assert {path.name for path in agent.project.iterdir()} == {"made.txt", "build"}


def test_a_background_agents_prompt_outlives_the_reply(agent, sayso):
    sayso.serve()
    task = {"name": "errand", "description": "An errand", "agent_type": "task", "mode": "background"}
    task["prompt"] = agent.model.script([Shell("touch made.txt")], "In the background.")
    agent.start().prompt(Tool("task", task), Say("Started it."), Say("It has finished."))
    agent.pane.wait_for("Started it.")
    sayso.wait_session(blocked=True, activity="bash: touch made.txt")
    agent.native_yes()
    sayso.wait_session(state="done", activity="It has finished.")


def test_claudes_hooks_in_the_project_make_no_claude_row(agent, sayso, home):
    sayso.run("hooks", "enable", "claude", "--mode", "gate")
    shutil.copytree(home / ".claude", agent.project / ".claude")
    (agent.project / "build").mkdir()
    sayso.serve()
    agent.start("--yolo").prompt(Shell("rm -rf build"), Say("Gone."))
    sayso.wait_session(agent="copilot", state="done", activity="Gone.")
    assert not (agent.project / "build").exists()
    [transcript] = agent.config_dir.glob("session-state/*/events.jsonl")
    assert '"hookType":"preToolUse"' in transcript.read_text()
    finish_a_turn(agent, sayso)
    assert sayso.stop() == ""
