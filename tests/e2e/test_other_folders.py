"""A shell with other XDG variables never cuts the running Sayso off, and is told where that is."""

import contextlib
import json
import select
import shutil
import socket
import subprocess

import pytest

from sayso.agents import AGENTS
from sayso.core.modes import Mode
from sayso.protocol import wire
from sayso.storage import paths
from tests.release.installs import environment
from tests.support import homes
from tests.support.fake_agent import enable
from tests.support.sayso import PROGRAM, Sayso

STATE, DATA, CONFIG = "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"


@pytest.fixture
def other(home):
    """Makes the environment of another shell."""
    with homes.cleaning_machine_folders():
        yield lambda *names: environment(**{name: home / name.lower() for name in names})


@pytest.mark.parametrize("names", [(STATE,), (STATE, DATA, CONFIG)])
def test_enabling_hooks_there_keeps_the_old_agents_and_brings_the_new(fake, sayso, other, home, names):
    claude = fake()
    entries = AGENTS["claude"].settings_file().read_bytes()
    sayso.serve()
    with other(*names):
        said = sayso.run("hooks", "enable", "claude", "qwen").stderr
    assert "~/.local/state/sayso/run/hub.sock" in said
    assert f"{STATE}={home}/.local/state" in said
    assert AGENTS["claude"].settings_file().read_bytes() == entries
    assert homes.is_answered(claude, sayso)
    assert homes.is_answered(fake("qwen", hooks=False), sayso)
    assert sayso.health("qwen")["health"] == "installed"


def test_a_plain_shell_finds_a_sayso_with_other_folders(fake, sayso, other, home):
    with other(STATE, DATA):
        sayso.serve()
    agent = fake()
    assert f"{STATE}={home}/xdg_state_home" in homes.doctor(sayso, ok=False)
    status = sayso.run("status", "--json")
    assert not json.loads(status.stdout)["running"]
    assert f"{STATE}={home}/xdg_state_home" in status.stderr
    with other(STATE, DATA):
        assert homes.is_answered(agent, sayso)
    sayso.stop()
    assert sayso.run("status").stderr == ""
    assert not (paths.state_dir({}) / "hubs").exists()


def test_a_rule_that_the_running_sayso_will_not_read_is_pointed_out(sayso, other, home):
    sayso.serve()
    with other(CONFIG):
        assert f"{CONFIG}={home}/.config" in sayso.run("rules", "add", "deny", "rm").stderr


def test_a_second_hub_says_that_it_gets_nothing_until_the_first_quits(fake, sayso, other):
    agent = fake()
    sayso.serve()
    with contextlib.closing(Sayso()) as second:
        with other(STATE):
            second.serve()
            homes.wait_problem("Hooks go to another Sayso, on ~/.local/state/sayso/run/hub.sock")
        assert homes.is_answered(agent, sayso)
        sayso.stop(9)  # its socket stays
        with other(STATE):
            assert homes.is_answered(agent, second)


def test_two_saysos_with_folders_and_agents_of_their_own_stay_apart(fake, sayso, other):
    first = fake()
    sayso.serve()
    with contextlib.closing(Sayso()) as second, other(STATE, DATA, CONFIG, "CLAUDE_CONFIG_DIR"):
        agent = fake()
        second.serve()
        assert homes.is_answered(agent, second)
        second.stop()
        assert agent.ask().output() is None
    assert homes.is_answered(first, sayso)


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_a_plugin_that_was_written_there_reaches_the_running_sayso(sayso, other):
    sayso.serve()
    with other(STATE):
        enable("pi", Mode.GATE)
    with homes.asking_plugin():
        sayso.wait_requests(1)
    assert sayso.health("pi")["health"] == "installed"


def test_the_status_bar_and_the_bridge_join_the_running_sayso(fake, sayso, other):
    agent = fake()
    sayso.serve()
    agent.ask("make bridges")
    sayso.wait_requests(1)
    with other(STATE):
        assert "◆1 shop" in sayso.run("status", "--tmux").stdout
        bridge = subprocess.Popen([PROGRAM, "bridge"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    with bridge:
        bridge.stdin.write(wire.CONTROL + b'{"op": "status"}\n')
        bridge.stdin.flush()
        reply = next(line for line in bridge.stdout if line.startswith(b"{"))
    assert b"make bridges" in reply


def test_hooks_do_not_call_a_socket_under_tmp_that_no_hub_has_needed(fake):
    agent = fake()
    path = paths.local_socket()
    path.parent.mkdir(mode=0o700)
    try:
        with socket.socket(socket.AF_UNIX) as impostor:
            impostor.bind(str(path))
            impostor.listen()
            assert agent.ask().output() is None
            assert not select.select([impostor], [], [], 0)[0]
    finally:
        shutil.rmtree(path.parent)
