"""Whatever is wrong, the hook exits 0 with no decision and nothing on stderr (`Hook.output` checks that)."""

import signal
import subprocess
import sys

import pytest

from sayso.client import blocking
from sayso.storage import paths
from tests.support.waiting import until

MIB = 1024 * 1024
NO_REQUESTS = (
    b"",
    b"not json",
    b"\xff\xfe{}",
    b"[]",
    b"{}",
    b'{"session_id": 5}',
    b'{"session_id": "s"}',
    b"[" * 100_000,
)


@pytest.fixture(params=["claude", "codex"])
def agent(request, fake):
    return fake(request.param)


def test_sayso_is_not_running(agent):
    assert agent.ask().output() is None
    agent.tell("Stop")


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_sayso_ends_in_mid_wait(fake, sayso, how):
    agent = fake()
    sayso.serve()
    hook = agent.ask()
    sayso.wait_requests(1)
    assert sayso.stop(how) == ""
    assert hook.output() is None
    assert paths.socket().exists() == (how == signal.SIGKILL)
    assert agent.ask().output() is None


def test_sayso_is_suspended_and_shows_no_dead_card_afterwards(fake, sayso):
    agent = fake()
    hub = sayso.serve()
    waiting = agent.ask("first")
    sayso.wait_requests(1)
    hub.send_signal(signal.SIGSTOP)
    for size in (10, 8 * MIB):
        agent.tell("Stop", last_assistant_message="x" * size)
        assert agent.ask("x" * size).output() is None
    assert waiting.output() is None
    assert "suspended" in sayso.run("status", ok=False).stderr
    hub.send_signal(signal.SIGCONT)
    agent.ask("fresh")
    until(lambda: [request["summary"] for request in sayso.requests()] == ["fresh"], describe=sayso.requests)


def test_keep_alives_hold_a_request_beyond_the_relays_patience(fake, sayso):
    agent = fake()
    sayso.serve()
    hook = agent.ask()
    with pytest.raises(subprocess.TimeoutExpired):
        hook.output(timeout=7.5)
    sayso.run("allow", sayso.wait_requests(1)[0]["id"])
    assert hook.decision() == {"behavior": "allow"}


def test_sayso_was_uninstalled_under_a_running_agent(agent, sayso):
    sayso.serve()
    sayso.run("uninstall")
    assert not paths.launcher().exists()
    assert agent.ask().output() is None


@pytest.mark.parametrize("damage", ["interpreter", "relay", "launcher"])
def test_a_part_of_the_hook_is_broken(agent, sayso, damage):
    sayso.serve()
    if damage == "interpreter":
        script = paths.launcher().read_text()
        paths.launcher().write_text(script.replace("exec ", "exec /gone"))
    elif damage == "relay":
        (paths.data_dir() / "relay.py").unlink()
    else:
        paths.launcher().write_text("if (")
    assert agent.ask().output() is None

    sayso.stop()
    sayso.serve()
    agent.ask()
    sayso.wait_requests(1)


def test_a_payload_that_is_no_request(agent, sayso):
    sayso.serve()
    for payload in NO_REQUESTS:
        assert agent.raw("PermissionRequest", payload).output() is None, payload[:20]
        assert agent.raw("Stop", payload).output() is None, payload[:20]
        assert sayso.requests() == [], payload[:20]


def test_a_payload_over_16_mib_is_handed_back_with_a_notice(fake, sayso):
    agent = fake()
    sayso.serve()
    assert agent.ask("x" * 17 * MIB).output() is None
    until(lambda: any("over 16 MiB" in notice["text"] for notice in blocking.call("status")["notices"]))
    agent.ask("x" * 15 * MIB)
    sayso.wait_requests(1)


def test_the_relay_leaves_when_only_its_shell_is_killed(fake, sayso):
    agent = fake()
    sayso.serve()
    hook = agent.ask()
    sayso.wait_requests(1)
    hook.process.kill()
    sayso.wait_requests(0)


def test_the_relay_loads_only_built_in_modules(fake):
    fake()
    code = "import sys; known = set(sys.modules); import relay; print(*set(sys.modules) - known)"
    code = f"import sys; sys.path.insert(0, {str(paths.data_dir())!r}); {code}"
    loaded = subprocess.run([sys.executable, "-IS", "-c", code], capture_output=True, text=True, check=True)
    assert {"relay"} <= set(loaded.stdout.split()) <= {"relay", "_socket", "time"}
