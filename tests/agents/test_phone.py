"""Real agents, answered through a real ntfy server and a stand-in for Telegram."""

import pytest

from sayso.client import blocking
from tests.agents.steps import Say, Shell
from tests.support.fake_agent import enable
from tests.support.phone import wait_working

on_ntfy = pytest.mark.parametrize("phone", ["ntfy"], indirect=True)


@pytest.fixture(autouse=True)
def serving(phone, sayso):
    enable("claude")
    enable("codex")
    phone.pair()
    sayso.serve(watched=False)
    wait_working()


@on_ntfy
def test_a_tap_allows_and_a_second_or_forged_one_does_nothing(agent, phone, sayso):
    agent.start().prompt(
        Shell("touch first.txt"), Shell("touch second.txt"), Say("Done."), text="Make two files"
    )
    first = phone.wait_for("touch first.txt", "Task: Make two files", button="Allow")
    phone.service.tap(first, first.buttons["Allow"])
    agent.wait_for_file("first.txt")
    phone.wait_closed("Allowed from this phone", "touch first.txt")

    second = phone.wait_for("touch second.txt", button="Allow")
    [request] = sayso.requests()
    for token in (first.buttons["Allow"], request["id"], second.buttons["Allow"][:-2] + "xx"):
        phone.service.tap(second, token)
    # Taps are taken in order, so the others have been refused by the time that this one counts.
    phone.tap("Deny", "touch second.txt")
    agent.model.wait_for("The user denied this request.")
    assert not (agent.project / "second.txt").exists()
    log = [(entry["outcome"], entry["by"]) for entry in blocking.call("log")["entries"]]
    assert log == [("allowed", "ntfy"), ("denied", "ntfy")]


@on_ntfy
def test_an_answer_in_the_pane_takes_the_buttons_away(claude, phone):
    claude.start().prompt(Shell("touch made.txt"), Say("Done."))
    phone.wait_for("touch made.txt", button="Allow")
    claude.native_yes()
    phone.wait_closed("Settled elsewhere", "touch made.txt")


@pytest.mark.parametrize("phone", ["telegram"], indirect=True)
def test_a_reply_to_a_finished_turn_reaches_the_agent(claude, phone):
    claude.start().prompt(Say("The tests pass."))
    phone.reply("Now ship it", "shop has finished", "The tests pass.")
    claude.model.wait_for("Now ship it")
    phone.wait_for("Delivered", "Now ship it")
