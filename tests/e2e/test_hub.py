"""The hub, through its socket, the installed hook and the command line."""

import json
import os
import socket
import stat
import subprocess

import pytest

from sayso.client import blocking
from sayso.core.modes import Mode
from sayso.storage import paths
from tests.support.fake_agent import enable
from tests.support.sayso import PROGRAM
from tests.support.waiting import until


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_each_answer_reaches_its_own_request_once(fake, sayso, name):
    agent = fake(name)
    sayso.serve()
    hooks = {command: agent.ask(command) for command in ("one", "two", "three")}
    ids = {request["summary"]: request["id"] for request in sayso.wait_requests(3)}
    sayso.run("deny", ids["two"], "-m", "not now")
    assert hooks["two"].decision() == {"behavior": "deny", "message": "not now"}
    assert "no longer open: denied" in sayso.run("allow", ids["two"], ok=False).stderr
    sayso.run("release", ids["three"])
    assert hooks["three"].output() is None
    assert hooks["one"].waiting
    sayso.run("allow", ids["one"])
    assert hooks["one"].output() == {
        "hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}
    }
    sayso.wait_session(blocked=True, held=0, activity="Bash: three")


def test_status_json_has_the_public_fields(fake, sayso):
    agent = fake()
    agent.env |= {"TMUX_PANE": "%3", "TMUX": "/tmp/none,1,0"}
    sayso.serve("--wait", "90s")
    agent.ask("git push")
    sayso.wait_requests(1)
    status = sayso.json("status")
    assert (status["version"], status["running"], status["state"]) == (1, True, "waiting")
    session = {"agent": "claude", "session_id": agent.session_id, "state": "waiting", "source": "hook"}
    session |= {"cwd": str(agent.cwd), "pid": agent.process.pid, "pane": "%3", "host": None}
    assert session.items() <= status["sessions"][0].items()
    request = status["requests"][0]
    assert {"kind": "tool", "tool": "Bash", "summary": "git push", "risks": []}.items() <= request.items()
    assert 30 < request["expires_in"] <= 90
    assert request["id"] in sayso.run("status").stdout


def test_odd_requests_get_a_card_and_print_safely(fake, sayso):
    agent = fake()
    sayso.serve()
    agent.ask("echo \ud83d \x1b]0;title\x07 \u202e")
    agent.ask(tool="Frobnicate", tool_input=["not", "an", "object"])
    requests = sayso.wait_requests(2)
    assert all(blocking.call("request", id=request["id"])["blocks"] for request in requests)
    assert r"echo \ud83d \x1b]0;title\x07 \u202e" in sayso.run("status").stdout
    assert len(sayso.json("status")["requests"]) == 2


def test_a_request_expires_with_no_decision(fake, sayso):
    agent = fake()
    sayso.serve("--wait", "1s")
    assert agent.ask().output() is None
    assert blocking.call("status")["endings"][0]["outcome"] == "expired"


def test_a_changed_wait_applies_to_open_requests(fake, sayso):
    agent = fake()
    sayso.serve()
    hook = agent.ask()
    sayso.wait_requests(1)
    paths.config_file().write_text('wait = "1s"')
    assert hook.output() is None


@pytest.mark.parametrize("mode", [Mode.WATCH, Mode.OFF])
def test_only_approve_mode_holds(fake, sayso, mode):
    agent = fake()
    sayso.serve()
    enable("claude", mode)
    assert agent.ask().output() is None
    sayso.wait_session(blocked=True, held=0)


def test_a_headless_run_is_neither_held_nor_blocked(fake, sayso):
    agent = fake()
    agent.env |= {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli", "TMUX_PANE": "%1"}
    sayso.serve()
    assert agent.ask().output() is None
    sayso.wait_session(blocked=False, pane=None)


def test_the_socket_is_private_and_has_one_owner(fake, sayso):
    paths.socket().parent.mkdir(parents=True, mode=0o755)
    paths.socket().write_text("stale")
    sayso.serve()
    assert stat.S_IMODE(paths.socket().stat().st_mode) == 0o600
    assert stat.S_IMODE(paths.socket().parent.stat().st_mode) == 0o700
    assert "already running" in sayso.run("serve", ok=False).stderr
    assert sayso.json("status")["running"]


def test_a_socket_folder_that_is_a_link_is_refused(sayso, home):
    paths.state_dir().mkdir(parents=True)
    paths.socket().parent.symlink_to(home)
    assert "not a folder of your own" in sayso.run("serve", ok=False).stderr


def test_a_long_home_with_awkward_characters(fake, sayso, home):
    os.environ["HOME"] = str(home / ("it's a $long `home` " * 8).strip())
    os.mkdir(os.environ["HOME"])
    agent = fake()
    sayso.serve()
    hook = agent.ask()
    sayso.run("allow", sayso.wait_requests(1)[0]["id"])
    assert hook.decision() == {"behavior": "allow"}
    sayso.stop()
    paths.socket().with_suffix(".lock").unlink()
    paths.socket().parent.rmdir()


def test_bad_clients_do_not_touch_an_open_request(fake, sayso):
    agent = fake()
    sayso.serve()
    hook = agent.ask()
    (request,) = sayso.wait_requests(1)
    silent = blocking.connect()
    for junk in (
        b"",
        b"\xff" * 9000,
        b"sayso/9 hook 1 1\n",
        b"sayso/1 hook 5 99\nagent",
        b"sayso/1 control\n[1]\n{",
    ):
        with blocking.connect() as connection:
            connection.sendall(junk)
    sayso.run("allow", request["id"])
    assert hook.decision() == {"behavior": "allow"}
    silent.close()


def test_a_script_may_close_its_side_and_still_read_replies(sayso):
    sayso.serve()
    with blocking.connect() as connection:
        connection.sendall(b'sayso/1 control\n{"op": "nonsense", "seq": 7}\n')
        connection.shutdown(socket.SHUT_WR)
        reply = json.loads(connection.makefile().read())
    assert (reply["seq"], reply["ok"]) == (7, False)


@pytest.mark.parametrize("hub", [True, False])
def test_an_agents_descendant_may_look_but_not_change(fake, sayso, hub):
    agent = fake()
    agent.kill()
    agent.process = subprocess.Popen(["sh"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    agent.env["CLAUDE_PID"] = str(agent.process.pid)
    agent.beat("idle")
    commands = ["hooks disable claude", "uninstall", "phone add ntfy no-topic", "phone remove"]
    if hub:
        sayso.serve()
        agent.ask()
        request_id = sayso.wait_requests(1)[0]["id"]
        commands += [f"{verb} {request_id}" for verb in ("allow", "deny", "release")]
    script = "".join(f"{PROGRAM} {command} 2>&1\n" for command in [*commands, "status"])
    said = agent.process.communicate(script)[0]
    assert said.count("refused: this runs inside a Claude Code session") == len(commands)
    assert "shop" in said
    assert sayso.health("claude")["mode"] == "approve"


def test_commands_say_when_sayso_is_not_running(sayso):
    assert "not running" in sayso.run("allow", "1234", ok=False).stderr
    assert "needs a terminal" in sayso.run(ok=False).stderr
    assert "not a length of time" in sayso.run("serve", "--wait", "soon", ok=False).stderr
    status = sayso.json("status")
    assert (status["running"], status["state"], status["sessions"]) == (False, "idle", [])


def test_a_broken_config_is_named_and_blocks_nobody(fake, sayso):
    agent = fake()
    paths.config_file().write_text('version = 1\nwait = "soon"\n')
    sayso.serve()
    until(lambda: "config.toml:2: wait" in blocking.call("status")["notices"][0]["text"])
    agent.ask()
    sayso.wait_requests(1)
