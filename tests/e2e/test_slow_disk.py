"""The hub on a disk that is slow or stuck."""

import json
import signal
import subprocess

import pytest

from sayso.client import blocking
from sayso.config import last_good
from sayso.storage import paths
from tests.support import asking, slow_disk
from tests.support.sayso import PROGRAM, is_running
from tests.support.slow_disk import STUCK
from tests.support.waiting import until


@pytest.fixture
def agent(fake, sayso):
    """An agent with a rule of each kind, and a hub whose disk the test can slow."""
    agent = fake()
    sayso.run("rules", "add", "deny", "rm")
    sayso.run("rules", "add", "allow", "ls")
    slow_disk.install()
    sayso.serve()
    slow_disk.uninstall()
    return agent


def answer_to(agent, command):
    return (asking.ask(agent, command).decision() or {}).get("behavior")


def logged():
    return [json.loads(line)["outcome"] for line in paths.log().read_text().splitlines()]


def test_rules_apply_while_writes_are_stuck_and_the_log_follows_in_order(agent, sayso):
    slow_disk.set_delay(writes=STUCK)
    blocking.call("mute", seconds=60)
    assert [answer_to(agent, command) for command in ("rm a", "ls", "rm b")] == ["deny", "allow", "deny"]
    sayso.run("rules", "add", "deny", "ls")
    assert answer_to(agent, "ls") == "deny"
    assert not paths.log().exists()

    sayso.hub.send_signal(signal.SIGTERM)
    slow_disk.set_delay(writes=0.4)
    assert sayso.hub.wait(timeout=30) == 0
    assert logged() == ["denied", "allowed", "denied", "denied"]
    assert "muted_until" in (paths.state_dir() / "alerts.json").read_text()


def test_rules_apply_while_a_rule_is_being_saved(agent, sayso):
    hook = asking.ask(agent, "make")
    (request,) = sayso.wait_requests(1)
    slow_disk.set_delay(writes=STUCK)
    with blocking.connect() as control:
        rule = {"match": "command", "pattern": "make", "scope": "project"}
        command = json.dumps({"op": "allow", "id": request["id"], "rule": rule})
        control.sendall(f"sayso/1 control\n{command}\n".encode())
        assert answer_to(agent, "rm a") == "deny"
        with paths.rules_file().open("a") as file:
            file.write('\n[[rule]]\neffect = "deny"\nprefix = "ls"\n')
        assert answer_to(agent, "ls") == "deny"
        assert hook.waiting
        slow_disk.set_delay()
        assert hook.decision() == {"behavior": "allow"}


def test_while_reads_are_stuck_rules_deny_and_allow_nothing(agent, sayso):
    slow_disk.set_delay(reads=STUCK, writes=STUCK)
    denied = asking.ask(agent, "rm a")
    asking.ask(agent, "ls")
    assert denied.decision()["behavior"] == "deny"
    (request,) = sayso.wait_requests(1)
    assert request["summary"] == "ls"
    assert "too slow" in str(request["risks"])


def test_a_request_whose_paths_are_stuck_holds_up_no_other(agent):
    slow_disk.set_delay(reads=STUCK, under=paths.data_dir())
    hooks = [asking.ask(agent, f"rm -r {folder}") for folder in ("build", "dist")]
    assert [hook.decision()["behavior"] for hook in hooks] == ["deny", "deny"]


def test_a_new_hub_applies_rules_before_it_has_finished_starting(fake, sayso):
    agent = fake()
    sayso.run("rules", "add", "deny", "rm")
    slow_disk.install()
    slow_disk.set_delay(reads=STUCK, under=paths.journal())
    with subprocess.Popen([PROGRAM, "serve"], stdout=subprocess.DEVNULL) as hub:
        try:
            until(paths.socket().exists)
            assert answer_to(agent, "rm a") == "deny"
            slow_disk.set_delay()
            assert is_running()
        finally:
            hub.kill()


@pytest.mark.parametrize(("stuck", "name"), [("writes", ".sayso-"), ("reads", "journal")])
def test_a_new_hub_on_a_stuck_disk_applies_rules_and_shows_requests(fake, sayso, stuck, name):
    agent = fake()
    sayso.run("rules", "add", "deny", "rm")
    last_good.file().unlink(missing_ok=True)
    slow_disk.install()
    slow_disk.set_delay(**{stuck: STUCK}, under=paths.state_dir() / name)
    with subprocess.Popen([PROGRAM, "serve"], stdout=subprocess.DEVNULL) as hub:
        try:
            until(paths.socket().exists)
            assert answer_to(agent, "rm a") == "deny"
            asking.ask(agent, "make")
            sayso.wait_requests(1)
        finally:
            hub.kill()


def test_a_running_hub_touches_no_file_on_its_loop(agent, sayso, fake):
    slow_disk.take_calls_on_loop()
    agent.beat("busy")
    for speaker in (agent, fake("codebuddy", "other"), fake("codex", "third")):
        speaker.tell("SessionStart")
        speaker.tell("UserPromptSubmit", prompt="Go")
        assert answer_to(speaker, "rm a") == "deny"
        speaker.tell("Notification", notification_type="permission_prompt")
        speaker.tell("Stop", last_assistant_message="Done.")
    fake("qwen", "fourth").tell("Stop", last_assistant_message="Done.")
    hook = agent.ask(tool="Write", tool_input={"file_path": str(agent.cwd / "a.txt"), "content": "a"})
    (request,) = sayso.wait_requests(1)
    blocking.call("request", id=request["id"])
    sayso.run("allow", request["id"])
    assert hook.decision()
    sayso.run("hooks", "enable", "claude", "--mode", "gate")
    for op in ("rules", "log", "reconnect"):
        blocking.call(op)
    blocking.call("session", agent="claude", session_id=agent.session_id, tokens=True)
    blocking.call("mute", seconds=60)
    until((paths.state_dir() / "alerts.json").exists)
    assert not (calls := set(slow_disk.take_calls_on_loop())), "\n".join(calls)
