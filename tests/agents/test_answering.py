"""Answering the real agents' requests from the real Sayso."""

import os
import signal

import pytest

from tests.agents.steps import Say, Shell, Subagent, Tool
from tests.support.waiting import until


def test_a_new_user_turns_the_agent_on_and_allows_a_request(agent, sayso, tmux):
    pane = sayso.open(tmux)
    pane.press("s")
    pane.wait_for("All found agents")
    pane.press("Space")
    pane.wait_for("Write this change?")
    assert not agent.hooks_file.exists()
    sayso.answer("Write this change?", "Enter")
    pane.wait_for("needs trust")
    pane.press("Escape")

    agent.start().prompt(Shell("touch made.txt"), Say("It is there."))
    sayso.answer("touch made.txt", "y")
    agent.wait_for_file("made.txt")
    sayso.wait_session(state="done", new_reply=True, activity="It is there.", hooked=True)
    assert sayso.health(agent.name)["health"] == "installed"


def test_deny_stops_the_command(agent, running):
    agent.start().prompt(Shell("touch made.txt"))
    running.answer("touch made.txt", "n")
    agent.model.wait_for("The user denied this request.")
    assert not (agent.project / "made.txt").exists()


def test_the_model_gets_the_reason(agent, running):
    agent.start().prompt(Shell("touch made.txt"))
    running.answer("touch made.txt", "r")
    running.pane.wait_for("Tell the agent why not")
    running.pane.type("use the yellow folder")
    running.pane.press("Enter")
    agent.model.wait_for("use the yellow folder")
    assert not (agent.project / "made.txt").exists()


def test_hand_back_leaves_the_native_prompt_and_the_board_follows_it(agent, running):
    agent.start().prompt(Shell("touch started && sleep 60"))
    running.answer("sleep 60", "h")
    agent.wait_for_dialog()
    running.wait_session(blocked=True, held=0)
    running.pane.wait_for("in its own pane")
    agent.native_yes()
    agent.wait_for_file("started")
    running.wait_session(2, blocked=False, state="working")


def test_expiry_brings_up_the_native_prompt(agent, sayso, tmux):
    sayso.run("hooks", "enable", agent.name)
    pane = sayso.open(tmux, "--wait", "2s")
    agent.start().prompt(Shell("touch made.txt"))
    pane.wait_for("The time ran out")
    assert not (agent.project / "made.txt").exists()
    agent.native_yes()
    agent.wait_for_file("made.txt")


def test_a_killed_sayso_brings_up_the_native_prompt(agent, running):
    agent.start().prompt(Shell("touch made.txt"))
    running.wait_requests(1)
    os.kill(running.pane.pid, signal.SIGKILL)
    agent.wait_for_dialog()
    assert [row["blocked"] for row in running.json("status")["sessions"]] == [True]
    agent.native_yes()
    agent.wait_for_file("made.txt")
    # A complaint about a hook would stay. The spinner names one only while it runs.
    until(lambda: "hook" not in agent.pane.text().lower(), describe=agent.pane.text)


def test_an_agent_cannot_approve_or_reconfigure(claude, running):
    other = claude.another("api").start()
    other.prompt(Shell("touch made.txt"))
    (request,) = running.wait_requests(1)
    claude.start().command(f"!sayso allow {request['id']}; sayso hooks disable claude")
    until(lambda: claude.pane.text().count("refused") == 2, describe=claude.pane.text)
    assert len(running.requests()) == 1
    assert running.health("claude")["mode"] == "approve"


def test_codex_is_held_for_25_seconds_at_most(codex, running):
    codex.start().prompt(Shell("touch made.txt"))
    (request,) = running.wait_requests(1)
    assert request["deadline"] - request["opened"] == pytest.approx(25)
    assert not codex.has_dialog()


def test_codex_is_answered_through_its_daemon(codex, running):
    codex.start(daemon=True).prompt(Shell("touch made.txt"))
    running.answer("touch made.txt", "y")
    codex.wait_for_file("made.txt")
    running.wait_session(state="done")


def test_an_auto_reviewed_codex_turn_is_not_held(codex, running):
    codex.start(auto_review=True).prompt(Shell("touch made.txt"))
    codex.wait_for_file("made.txt", timeout=10)
    assert codex.model.reviews
    running.wait_session(state="done", hooked=True)


def test_codex_with_untrusted_hooks_asks_by_itself(codex, running):
    codex.start(hooks="skip").prompt(Shell("touch made.txt"))
    codex.wait_for_dialog()
    assert running.health("codex")["health"] == "needs trust"
    running.wait_session(blocked=True, held=0)


def test_a_request_that_hides_the_prompt_goes_back_when_the_user_arrives(codex, running, tmux):
    codex.start().prompt(Shell("touch made.txt"))
    running.wait_requests(1)
    tmux.attach(codex.pane)
    running.wait_requests(0, timeout=2)
    codex.wait_for_dialog()


def test_a_headless_run_is_not_held(claude, running):
    assert claude.headless(Shell("touch made.txt")).wait_exit(30) == 0
    assert not (claude.project / "made.txt").exists()


def test_claude_in_its_default_mode_shows_as_blocked(claude, running):
    claude.start(mode=None).prompt(Shell("npm config get fund"))
    claude.pane.wait_for("Auto mode can't check")
    running.wait_session(2, blocked=True, held=0)
    running.pane.wait_for("in its own pane")
    assert "auto mode" in running.health("claude")["advice"]


def test_a_menu_in_an_idle_claude_is_not_blocked(claude, running):
    claude.start().command("/config")
    until(lambda: claude.status == "waiting")
    assert [row["state"] for row in running.json("status")["sessions"]] == ["idle"]
    running.pane.press("q")
    running.pane.wait_exit()
    assert [row["state"] for row in running.json("status")["sessions"]] == ["idle"]


def test_a_background_subagent_is_labelled_and_answered(claude, running):
    claude.start().prompt(Subagent(Shell("touch sub.txt")), Say("It runs in the background."))
    running.pane.wait_for("subagent general-purpose")
    running.wait_session(subagents=1, blocked=True)
    running.answer("touch sub.txt", "y")
    claude.wait_for_file("sub.txt")
    running.wait_session(subagents=0, state="done")


def test_a_large_write_reaches_the_card(claude, running):
    content = "".join(f"line {number}\n" for number in range(60_000))
    claude.start().prompt(Tool("Write", {"file_path": "big.txt", "content": content}))
    running.answer("more lines", "y")
    claude.wait_for_file("big.txt")
