"""The real Claude Code inside another program, which speaks to it as the Agent SDK and the editors do."""

import json
import os
import queue
import subprocess
import threading
from contextlib import ExitStack, closing

import pytest

from sayso.config import config_file
from sayso.core.modes import Mode
from tests.agents.driver import BIN
from tests.agents.steps import Say, Shell, Tool
from tests.support.fake_agent import enable
from tests.support.waiting import until

# Claude Code suggests a rule for it, so that a rule of Sayso's could allow it.
RULED = "npm config get fund"


class Program:
    """Embeds Claude Code, and takes its requests on stdio."""

    def __init__(self, claude, entrypoint, *options):
        self._model = claude.model
        self._requests = queue.SimpleQueue()
        streams = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
        asking = ["--permission-mode", "manual", "--permission-prompt-tool", "stdio"]
        # An editor that was started from a pane passes that pane on.
        inherited = {"TMUX": f"{claude.tmux.socket},1,0", "TMUX_PANE": "%0"}
        self._process = subprocess.Popen(
            [BIN / "claude", *streams, *asking, *options],
            cwd=claude.project,
            env={**os.environ, **claude.env, **inherited, "CLAUDE_CODE_ENTRYPOINT": entrypoint},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def prompt(self, *steps):
        self._write({"type": "user", "message": {"role": "user", "content": self._model.script(steps)}})

    def allow(self, command):
        while True:
            asked = self._requests.get(timeout=60)
            if asked["request"]["input"]["command"] == command:
                break
        answer = {"behavior": "allow", "updatedInput": asked["request"]["input"]}
        response = {"subtype": "success", "request_id": asked["request_id"], "response": answer}
        self._write({"type": "control_response", "response": response})

    def close(self):
        self._process.kill()
        self._reader.join()
        self._process.communicate()

    def _read(self):
        for message in map(json.loads, self._process.stdout):
            if message["type"] == "control_request":
                self._requests.put(message)

    def _write(self, message):
        print(json.dumps(message), file=self._process.stdin, flush=True)


def gate_risky_commands():
    enable("claude", Mode.GATE)
    config_file.save("gate", "risky")


@pytest.fixture
def embed(claude, sayso):
    gate_risky_commands()
    sayso.serve()
    with ExitStack() as stack:
        yield lambda *args: stack.enter_context(closing(Program(claude, *args)))


def wait_card(sayso, summary):
    def cards():
        return [request for request in sayso.requests() if request["summary"] == summary]

    return until(cards, 60, sayso.sessions)[0]


@pytest.mark.parametrize("entrypoint", ["sdk-ts", "claude-vscode"])
def test_a_program_that_asks_has_cards_and_the_gate_and_the_first_answer_wins(
    claude, sayso, embed, entrypoint
):
    (claude.project / "old").mkdir()
    program = embed(entrypoint)
    program.prompt(Shell("rm -rf old"), Shell("touch one"), Shell("touch two"), Say("Finished."))
    sayso.run("deny", wait_card(sayso, "rm -rf old")["id"])
    card = wait_card(sayso, "touch one")
    sayso.wait_session(blocked=True, pane=None)
    sayso.run("allow", card["id"])
    wait_card(sayso, "touch two")
    program.allow("touch two")
    sayso.wait_session(state="done", activity="Finished.", held=0, pane=None)
    assert {path.name for path in claude.project.iterdir()} == {"old", "one", "two"}


def test_an_allow_rule_does_not_outrun_a_programs_own_policy(sayso, embed):
    sayso.run("rules", "add", "allow", "npm config get")
    embed("claude-vscode").prompt(Shell(RULED), Say("By the rule."))
    sayso.wait_session(60, activity="By the rule.")
    embed("sdk-py").prompt(Shell(RULED))
    wait_card(sayso, RULED)


def test_a_program_that_takes_no_requests_has_no_card(claude, sayso, embed):
    embed("sdk-ts", "--permission-prompts", "none").prompt(Shell("touch one"), Say("Refused."))
    sayso.wait_session(60, state="done", activity="Refused.")
    assert not (claude.project / "one").exists()


def test_a_headless_run_that_a_worker_started_is_no_worker(claude, sayso):
    gate_risky_commands()
    sayso.serve()
    claude.env |= {"CLAUDE_JOB_DIR": str(claude.config_dir / "jobs" / "0a"), "CLAUDE_CODE_ENTRYPOINT": "cli"}
    claude.headless(Shell("rm -rf old"), Say("Refused.")).wait_for("Refused.", 60)


def test_a_teammate_has_the_gate_in_its_own_pane_and_asks_in_its_leads(claude, sayso, tmux):
    gate_risky_commands()
    sayso.serve()
    claude.env["CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"] = "1"
    for name, value in claude.env.items():
        tmux.run("set-environment", "-g", name, value)
    task = claude.model.script([Shell("rm -rf old"), Shell("touch one")], "Tidy up.")
    teammate = {"description": "Tidy", "prompt": task, "name": "mate", "subagent_type": "general-purpose"}
    claude.start("--teammate-mode", "tmux").prompt(Tool("Agent", teammate), Say("Sent."))
    card = wait_card(sayso, "rm -rf old")
    (row,) = (row for row in sayso.sessions() if row["session_id"] == card["session_id"])
    assert {row["pane"], claude.pane.id} == set(tmux.run("list-panes", "-aF", "#{pane_id}").split())

    sayso.run("deny", card["id"])
    claude.wait_for_dialog()
    until(lambda: [row["pane"] for row in sayso.sessions() if row["blocked"]] == [claude.pane.id])
