"""The real Qwen Code with the real Sayso. It is slow to start, so each test tells a longer story."""

from contextlib import closing

import pytest

from tests.agents.qwen import SETTINGS, Qwen, QwenModel
from tests.agents.steps import ApiError, Hang, Say, Shell, Together, Tool
from tests.support.waiting import until

QUESTION = {
    "question": "Which colour?",
    "header": "Colour",
    "options": [{"label": "Red", "description": "Warm"}, {"label": "Blue", "description": "Cold"}],
    "multiSelect": False,
}


@pytest.fixture
def qwen(tmux, home):
    with closing(QwenModel()) as model:
        yield Qwen(tmux, model, home / "shop")


@pytest.fixture
def hooked(qwen, sayso):
    sayso.run("hooks", "enable", "qwen")
    sayso.serve()
    return qwen.start()


def settle(sayso, verb, summary):
    (request,) = until(lambda: [each for each in sayso.requests() if each["summary"] == summary], 30)
    sayso.run(verb, request["id"])


def wait_for_tokens(qwen, sayso):
    """Every reply so far is counted once. The transcript trails the hooks."""
    each = {"input": 1000, "cached": 200, "output": 30, "total": 1230}
    expected = [{"agent": "qwen", **{name: count * len(qwen.model.requests) for name, count in each.items()}}]
    until(lambda: sayso.json("usage")["agents"] == expected, 30, lambda: (expected, sayso.json("usage")))


def subagent(qwen, *steps, background):
    prompt = qwen.model.script(steps, f"Errand in the {'background' if background else 'foreground'}.")
    task = {"description": "Errand", "prompt": prompt, "subagent_type": "general-purpose"}
    return Tool("agent", {**task, "run_in_background": background})


def test_every_answer_reaches_it_and_its_settings_come_back(qwen, sayso, tmux):
    sayso.run("hooks", "enable", "qwen")
    pane = sayso.open(tmux)
    qwen.start()
    sayso.wait_session(state="idle", hooked=True, pid=qwen.pid, pane=qwen.pane.id)
    assert sayso.health("qwen")["health"] == "installed"

    write = Tool("write_file", {"file_path": str(qwen.project / "notes.txt"), "content": "Buy milk\n"})
    qwen.prompt(Shell("touch allowed"), Shell("touch denied"), Shell("touch draft"), write, Say("All set."))
    sayso.answer("$ touch allowed", "y")
    qwen.wait_for_file("allowed")

    sayso.answer("$ touch denied", "r")
    pane.wait_for("Tell the agent why not")
    pane.type("use the yellow folder")
    pane.press("Enter")
    qwen.model.wait_for("use the yellow folder")

    sayso.answer("$ touch draft", "e")
    pane.wait_for("enter done")
    pane.type("-edited\r")
    sayso.answer("Edited.", "y")
    qwen.wait_for_file("draft-edited")

    sayso.answer("Buy milk", "y")
    sayso.wait_session(state="done", new_reply=True, activity="All set.")
    assert {path.name for path in qwen.project.iterdir()} == {"allowed", "draft-edited", "notes.txt"}

    qwen.exit()
    sayso.wait_empty()
    sayso.run("hooks", "disable", "qwen")
    assert qwen.hooks_file.read_text() == SETTINGS


def test_its_own_prompt_follows_a_hand_back_and_the_board_follows_the_prompt(hooked, sayso, tmux):
    qwen, slow = hooked, "touch started; until [ -e go ]; do sleep 0.2; done"
    qwen.prompt(Together(Shell(slow), Shell("touch second")), Say("Both ran."))
    settle(sayso, "release", slow)
    qwen.wait_for_dialog()
    settle(sayso, "release", "touch second")
    sayso.wait_session(blocked=True, held=0)
    qwen.native_yes()
    qwen.native_yes()
    qwen.wait_for_file("started")
    sayso.wait_session(blocked=False, state="working")
    (qwen.project / "go").touch()
    sayso.wait_session(state="done", activity="Both ran.")

    qwen.prompt(Tool("ask_user_question", {"questions": [QUESTION]}), Say("Red it is."))
    qwen.pane.wait_for("Warm", 30)
    sayso.wait_session(blocked=True, held=0, activity="ask_user_question: Which colour?")
    qwen.escape()
    sayso.wait_session(blocked=False)
    until(lambda: sayso.sessions()[0]["state"] in ("idle", "done"), describe=sayso.sessions)

    qwen.prompt(Shell("touch refused"))
    sayso.wait_requests(1)
    tmux.attach(qwen.pane).type("\x1b[I")
    qwen.native_no()
    sayso.wait_session(blocked=False, state="idle")
    assert not (qwen.project / "refused").exists()


def test_expiry_and_a_dead_sayso_bring_up_its_prompt(qwen, sayso):
    sayso.run("hooks", "enable", "qwen")
    sayso.serve("--wait", "2s")
    qwen.start().prompt(Shell("touch late"), Shell("touch alone"))
    sayso.wait_requests(1)
    qwen.wait_for_dialog()
    sayso.wait_session(blocked=True, held=0)
    assert not (qwen.project / "late").exists()
    qwen.native_yes()
    sayso.wait_requests(1)
    sayso.hub.kill()
    qwen.pane.wait_for("touch alone")
    qwen.native_yes()
    qwen.wait_for_file("alone")
    # A complaint about a hook would stay. The spinner names one only while it runs.
    until(lambda: "hook" not in qwen.pane.text().lower(), describe=qwen.pane.text)


def test_a_request_is_handed_back_before_it_stops_listening(hooked, sayso):
    hooked.prompt(Shell("touch late"))
    sayso.wait_requests(1)
    hooked.wait_for_dialog(90)
    assert sayso.requests() == []


def test_no_card_outlives_its_request(hooked, sayso):
    qwen = hooked
    qwen.prompt(Shell("touch interrupted"))
    sayso.wait_requests(1)
    qwen.escape()
    sayso.wait_requests(0)
    sayso.wait_session(state="idle", blocked=False)

    qwen.prompt(Together(Shell("touch first"), Shell("touch second")), Say("Only one."))
    settle(sayso, "release", "touch first")
    until(lambda: [each["summary"] for each in sayso.requests()] == ["touch second"])
    qwen.native_yes()
    settle(sayso, "deny", "touch second")
    sayso.wait_session(state="done", blocked=False)
    assert [path.name for path in qwen.project.iterdir()] == ["first"]

    qwen.prompt(Shell("touch killed"))
    sayso.wait_requests(1)
    qwen.kill()
    sayso.wait_session(state="failed", dead=True)
    assert sayso.requests() == []


def test_a_foreground_subagent(hooked, sayso):
    qwen = hooked
    qwen.prompt(subagent(qwen, Shell("touch ahead"), background=False), Say("It is back."))
    settle(sayso, "allow", "Errand")
    settle(sayso, "allow", "touch ahead")
    qwen.wait_for_file("ahead")
    sayso.wait_session(state="done", activity="It is back.")
    wait_for_tokens(qwen, sayso)


def test_a_background_subagent(hooked, sayso):
    """In a Qwen of its own. After a foreground one, Qwen may take its next turn for that subagent's."""
    qwen, hang = hooked, Hang(Shell("touch behind"))
    qwen.prompt(subagent(qwen, hang, background=True), Say("Started."), Say("It was refused."))
    settle(sayso, "allow", "Errand")
    hang.wait()
    qwen.pane.wait_for("Started.")
    sayso.wait_session(state="working", activity="background work")
    hang.release()
    qwen.model.wait_for("background agents cannot prompt")
    sayso.wait_session(state="done", blocked=False, activity="It was refused.")
    wait_for_tokens(qwen, sayso)


@pytest.mark.parametrize("hooks", [True, False])
def test_states_and_tokens(qwen, sayso, hooks):
    if hooks:
        sayso.run("hooks", "enable", "qwen")
    sayso.serve()
    qwen.start("--approval-mode", "default", "--allowed-tools", "run_shell_command")
    first = sayso.wait_session(agent="qwen", state="idle", pid=qwen.pid, hooked=hooks)

    hang, slow = Hang(Say("Shall I go on?")), "until [ -e go ]; do sleep 0.2; done"
    qwen.prompt(Shell(slow), hang, text="Two lines,\nin one paste.")
    sayso.wait_session(state="working", activity=f"run_shell_command: {slow}")
    (qwen.project / "go").touch()
    hang.wait()
    sayso.wait_session(state="thinking")
    hang.release()
    sayso.wait_session(state="waiting", blocked=False, new_reply=True, activity="Shall I go on?")
    wait_for_tokens(qwen, sayso)

    qwen.prompt(ApiError(400))
    sayso.wait_session(state="failed")

    if hooks:
        qwen.prompt(hang := Hang())
        hang.wait()
        sayso.wait_session(state="thinking")
        qwen.escape()
        sayso.wait_session(state="idle")
        qwen.pane.press("C-u")  # Esc put the prompt back in the input box
        qwen.pane.wait_for("Type your message")

    qwen.clear()
    until(lambda: [row["session_id"] for row in sayso.sessions()] not in ([], [first["session_id"]]), 30)
    sayso.wait_session(state="idle")
    qwen.kill()
    sayso.wait_empty()


def test_a_headless_run_claims_no_pane(qwen, sayso):
    sayso.run("hooks", "enable", "qwen")
    sayso.serve()
    qwen.headless(hang := Hang())
    hang.wait(60)
    sayso.wait_session(state="thinking", pane=None)
    hang.release()
    sayso.wait_empty(30)
