"""Kept requests, through installed hooks and the real socket."""

import time

import pytest

from sayso.client import blocking
from sayso.config import config_file
from sayso.storage import paths
from sayso_hooks import relay
from tests.support.sayso import PROGRAM, is_running
from tests.support.waiting import until

ALLOW = {"behavior": "allow"}


@pytest.fixture
def kept(fake, sayso):
    """The hook of a request that is past its countdown."""
    agent = fake()
    config_file.save("wait", "1s")
    sayso.serve(watched=False)
    hook = agent.ask("make late")
    sayso.wait_kept()
    return hook


def test_a_new_users_request_outlasts_the_relays_patience_and_is_answered(kept, sayso):
    time.sleep(relay.KEEP_ALIVE_TICKS * relay.TICK + 1)
    (request,) = sayso.json("status")["requests"]
    assert (request["expires_in"], request["kept"]) == (None, True)
    assert request["waited"] > 7
    assert "waited" in sayso.run("status").stdout
    assert "◆1 shop" in sayso.run("status", "--tmux").stdout
    sayso.run("allow", request["id"])
    assert kept.decision() == ALLOW
    assert [entry["outcome"] for entry in sayso.json("log")["entries"]] == ["allowed"]


@pytest.mark.parametrize("config", [None, 'wait = "5m"\n[agents]\nclaude = "approve"\n'])
def test_the_wait_is_a_hard_limit_unless_the_file_says_keep(fake, sayso, config):
    agent = fake()
    paths.config_file().unlink()
    if config:
        paths.config_file().write_text(config)
    sayso.serve("--wait", "1s")
    assert agent.ask().output() is None
    assert blocking.call("status")["endings"][0]["outcome"] == "expired"


def test_a_script_in_a_new_home_can_count_on_its_wait_until_the_file_says_keep(fake, sayso):
    agent = fake()
    sayso.serve("--wait", "1s")
    assert agent.ask().output() is None
    config_file.save("after_wait", "keep")
    agent.ask("make late")
    sayso.wait_kept()


def test_changing_to_release_hands_it_back(kept, sayso):
    config_file.save("after_wait", "release")
    assert kept.output() is None
    sayso.wait_session(blocked=True, held=0)


def test_an_heir_keeps_it_and_opens_no_card(kept, sayso, tmux):
    before = sayso.wait_kept()
    heir = sayso.open(tmux)
    heir.wait_for("1 request waits")
    sayso.stop()
    until(is_running)
    after = sayso.wait_kept()
    assert after["id"] == before["id"]
    assert after["opened"] == pytest.approx(before["opened"], abs=0.01)
    assert "hand back" not in heir.wait_for("waited <1m")
    heir.press("Tab")
    sayso.answer("$ make late", "y")
    assert kept.decision() == ALLOW


def test_a_popup_opens_it(kept, sayso, tmux):
    popup = tmux.open([PROGRAM, "popup", "--here"])
    sayso.answer("$ make late", "y", popup)
    assert kept.decision() == ALLOW


def test_the_companion_shows_it_until_a_new_request_comes(fake, sayso, tmux):
    agent, hidden = fake(), fake("qwen", project="api")
    pet = tmux.open([PROGRAM, "pet"], size=(24, 8))
    until(is_running, 30)
    kept = agent.ask("make late")
    pet.wait_for("make late")
    # Long enough for the next request to show.
    config_file.save("after_wait", "keep")
    blocking.call("set_wait", wait="8s")
    sayso.wait_kept()
    new = hidden.ask(tool="run_shell_command", tool_input={"command": "make new"})
    pet.wait_for("make new")
    assert new.output() is None
    sayso.answer("$ make late", "y", pet)
    assert kept.decision() == ALLOW


def test_a_far_hub_stays_for_it_and_quits_afterwards(far, fake, sayso):
    with far.there():
        agent = fake(project="api")
        config_file.save("wait", "1s")
    sayso.serve("--ssh", "box")
    until(lambda: any(host["up"] for host in blocking.call("status")["hosts"]), 60)
    with far.there():
        hook = agent.ask("make far")
    sayso.wait_kept()
    sayso.stop()
    time.sleep(4)  # twice as long as it would otherwise stay
    assert hook.waiting

    sayso.serve("--ssh", "box")
    sayso.run("allow", sayso.wait_kept()["id"])
    assert hook.decision() == ALLOW
    sayso.stop()
    until(lambda: not far.hub_pid())
