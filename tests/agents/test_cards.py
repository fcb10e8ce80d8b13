"""Questions, plans, edits, grants, rules and the gate, with the real agents."""

import json
import re
from pathlib import Path

import pytest

from tests.agents.steps import Hang, Patch, Say, Shell, Tool


def outcomes(sayso):
    return [(entry["outcome"], entry["by"]) for entry in sayso.json("log")["entries"]]


def question(text, *labels, multiple=False):
    options = [{"label": label, "description": "One of them"} for label in labels]
    return {"question": text, "header": text[:5], "multiSelect": multiple, "options": options}


def test_picks_and_own_words_reach_the_model(claude, running):
    asked = [question("Fruit?", "Fig", "Lime", "Plum", multiple=True), question("Drink?", "Tea", "Milk")]
    claude.start().prompt(Tool("AskUserQuestion", {"questions": asked}))
    running.answer("Fruit?", "1")
    running.pane.press("3", "Right")
    running.answer("Milk", "o")
    running.pane.wait_for("Your answer")
    running.pane.type("cold water\r")
    running.answer("y submit", "y")
    claude.model.wait_for('"Fruit?"="Fig, Plum"')
    claude.model.wait_for('"Drink?"="cold water"')


@pytest.mark.parametrize(("key", "edits_ask"), [("y", True), ("a", False)])
def test_a_plan_is_sent_back_and_then_approved(claude, running, key, edits_ask):
    thinking, leave = Hang(Tool("ExitPlanMode")), Tool("ExitPlanMode")
    write = Tool("Write", {"file_path": "made.txt", "content": "paint\n"})
    claude.start(mode="plan").prompt(thinking, leave, write)
    thinking.wait()
    # Claude Code reads the plan from a file, which it names to the model.
    file = Path(re.search(r"/[\w./-]+/plans/[\w-]+\.md", json.dumps(claude.model.requests))[0])
    file.parent.mkdir(exist_ok=True)
    file.write_text("# Paint it red")
    thinking.release()
    running.answer("Paint it red", "r")
    running.pane.wait_for("What should change?")
    file.write_text("# Paint it blue")
    running.pane.type("a cooler colour\r")
    claude.model.wait_for("a cooler colour")
    running.answer("Paint it blue", key)
    claude.model.wait_for("approved your plan")
    if edits_ask:
        running.answer("1 + paint", "y")
    claude.wait_for_file("made.txt")


def test_the_edited_command_is_the_one_that_runs(claude, running):
    claude.start().prompt(Shell("touch made"))
    running.answer("$ touch made", "e")
    running.pane.wait_for("enter done")
    running.pane.type(".txt\r")
    running.answer("Edited.", "y")
    claude.wait_for_file("made.txt")
    assert not (claude.project / "made").exists()


@pytest.mark.parametrize(("choice", "later"), [("1", [("allowed", "rule")]), ("4", [])], ids=["rule", "own"])
def test_always_stops_the_next_prompt(claude, running, choice, later):
    claude.start().prompt(*[Shell("npm config get fund")] * 2, Say("Both ran."))
    running.answer("$ npm config", "a")
    running.answer("What Claude Code suggests", choice)
    running.answer("y grant", "y")
    claude.pane.wait_for("Both ran.", timeout=60)
    assert outcomes(running) == [("allowed", "key"), *later]


def test_no_rule_answers_for_an_ask_rule_of_the_agents(claude, running):
    running.run("rules", "add", "allow", "touch")
    claude.start("--settings", json.dumps({"permissions": {"ask": ["Bash(touch asked*)"]}}))
    claude.prompt(Shell("touch free"), Shell("touch asked"))
    running.answer("$ touch asked", "x")
    claude.wait_idle()
    assert [path.name for path in claude.project.iterdir()] == ["free"]
    assert outcomes(running) == [("allowed", "rule"), ("denied", "key")]


@pytest.fixture
def gate(claude, sayso, tmux):
    """Starts Claude Code in one of its modes, behind the gate. It refuses bypassPermissions as root."""

    def start(mode, *allowed, wait="10m"):
        sayso.run("hooks", "enable", "claude", "--mode", "gate")
        sayso.open(tmux, "--wait", wait)
        settings = {"permissions": {"allow": allowed}}
        return claude.start("--settings", json.dumps(settings), mode=mode)

    return start


def test_the_gate_stops_a_command_in_a_mode_that_never_asks(claude, gate, sayso):
    gate("dontAsk", "Bash(touch *)").prompt(Shell("touch stopped"), Shell("touch passed"))
    sayso.answer("$ touch stopped", "n")
    claude.model.wait_for("The user denied this request.")
    sayso.answer("$ touch passed", "y")
    claude.wait_for_file("passed")
    assert not (claude.project / "stopped").exists()


def test_a_call_that_passed_the_gate_gives_no_second_card(claude, gate, sayso):
    gate("manual").prompt(Shell("touch made.txt"))
    sayso.answer("let it pass", "y")
    claude.wait_for_file("made.txt")
    assert outcomes(sayso) == [("allowed", "key")]


@pytest.mark.parametrize("mode", ["acceptEdits", "manual"])
def test_an_expired_gate_makes_the_agent_ask(claude, gate, sayso, mode):
    gate(mode, wait="3s").prompt(Shell("touch made.txt"))
    sayso.pane.wait_for("Gate: at 0:00, Claude Code asks in its own pane")
    claude.wait_for_dialog()
    sayso.wait_session(blocked=True, held=0)
    assert not (claude.project / "made.txt").exists()
    claude.native_yes()
    claude.wait_for_file("made.txt")
    sayso.wait_session(state="done")
    assert outcomes(sayso) == [("expired", "timer")]


def test_an_expired_gate_changes_nothing_where_the_agent_cannot_ask(claude, gate, sayso):
    gate("dontAsk", "Bash(touch allowed)", wait="3s").prompt(Shell("touch other"), Shell("touch allowed"))
    sayso.pane.wait_for("as it would without Sayso")
    claude.wait_for_file("allowed", timeout=30)
    assert not (claude.project / "other").exists()


def test_a_codex_patch_shows_as_a_diff_and_a_rule_allows_with_no_card(codex, running):
    (codex.project / "list.txt").write_text("one\ntwo\nthree\n")
    running.run("rules", "add", "allow", "touch")
    patch = Patch("*** Update File: list.txt\n@@\n one\n-two\n+deux\n*** Add File: new.txt\n+fresh")
    codex.start().prompt(patch, Shell("touch made.txt"))
    screen = running.pane.wait_for("new.txt  new file")
    assert all(row in screen for row in ("2   - two", "2 + deux", "3 3   three", "1 + fresh"))
    running.answer("deux", "y")
    codex.wait_for_file("made.txt")
    assert (codex.project / "list.txt").read_text() == "one\ndeux\nthree\n"
    assert outcomes(running) == [("allowed", "key"), ("allowed", "rule")]
