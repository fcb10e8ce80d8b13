"""The plugin in the real OpenCode, and its database. It starts slowly, so each test does several things."""

import signal
from contextlib import closing

import pytest

from sayso.client import blocking
from sayso.config import config_file
from tests.agents.model import TITLE
from tests.agents.opencode import OpenCode, OpenCodeModel
from tests.agents.steps import ApiError, Hang, Say, Shell, Subagent, Together, Tool

WAIT = "until [ -e go ]; do sleep 0.1; done"


def question(text, *labels, **more):
    options = [{"label": label, "description": label} for label in labels]
    return {"question": text, "header": text[:8], "options": options, **more}


QUESTIONS = Tool(
    "question",
    {
        "questions": [
            question("Which store?", "SQLite", "Files"),
            question("Extras?", "Docs", "CI", multiple=True),
        ]
    },
)


@pytest.fixture
def opencode(tmux, home):
    with closing(OpenCodeModel()) as model:
        yield OpenCode(tmux, model, home / "shop")


@pytest.fixture
def hub(sayso):
    sayso.run("hooks", "enable", "opencode")
    sayso.serve()
    return sayso


def answer(sayso, operation, **more):
    (request,) = sayso.wait_requests(1, 45)
    blocking.call(operation, id=request["id"], **more)
    return request


def test_answers_from_sayso_take_effect(opencode, sayso, tmux):
    sayso.run("hooks", "enable", "opencode")
    sayso.open(tmux)
    opencode.start().prompt(Shell("touch made.txt"), Say("It is there."))
    opencode.wait_for_dialog(45)
    sayso.answer("touch made.txt", "y")
    opencode.wait_for_file("made.txt")
    sayso.wait_session(state="done", new_reply=True, activity="It is there.", pane=opencode.pane.id)
    opencode.pane.wait_gone(opencode.dialog_text)

    opencode.prompt(Tool("write", {"filePath": "notes.txt", "content": "a new line\n"}), Say("Left alone."))
    sayso.pane.wait_for("a new line")
    answer(sayso, "deny", reason="use the yellow folder")
    opencode.model.wait_for("use the yellow folder")
    sayso.wait_session(state="done", activity="Left alone.")

    opencode.prompt(Shell("touch no.txt"), Say("Never said."))
    answer(sayso, "deny", stop=True)
    sayso.wait_session(state="idle", activity="interrupted")
    assert [path.name for path in opencode.project.iterdir()] == ["made.txt"]

    opencode.prompt(QUESTIONS, Say("Noted."))
    assert answer(sayso, "allow", answers=[["my own"], ["Docs", "CI"]])["kind"] == "question"
    opencode.model.wait_for('"Which store?"="my own", "Extras?"="Docs, CI"')
    sayso.wait_session(state="done", activity="Noted.")
    opencode.prompt(QUESTIONS)
    answer(sayso, "deny")
    sayso.wait_session(state="idle", activity="interrupted")

    opencode.prompt(Subagent(Shell("mkdir sub")), Say("The errand is done."))
    sayso.pane.wait_for("subagent general")
    sayso.wait_session(subagents=1, blocked=True)
    answer(sayso, "allow")
    sayso.wait_session(subagents=0, state="done", activity="The errand is done.")
    assert (opencode.project / "sub").is_dir()

    opencode.prompt(Shell("touch one"), Shell("touch two"))
    answer(sayso, "allow", grant=True)
    opencode.wait_for_file("two")


def test_an_answer_in_opencode_clears_the_card_and_the_board_follows(opencode, hub):
    opencode.start().prompt(hang := Hang(Shell(WAIT)), Say("Which one?"))
    first = hub.wait_session(agent="opencode", state="thinking", pid=opencode.pid, hooked=True)
    hang.release()
    hub.wait_requests(1, 45)
    opencode.native_yes()
    hub.wait_session(state="working", held=0, activity=f"bash: {WAIT}", title=TITLE)
    (opencode.project / "go").touch()
    hub.wait_session(state="waiting", blocked=False, activity="Which one?")

    opencode.prompt(Together(Shell("mkdir one"), Shell("mkdir two")))
    hub.wait_requests(2)
    opencode.native_no()
    hub.wait_session(state="idle", held=0)

    opencode.prompt(Shell("tail -f go"))
    answer(hub, "release")
    hub.wait_session(blocked=True, held=0)
    opencode.native_yes()
    hub.wait_session(blocked=False, state="working")
    opencode.escape()
    opencode.pane.wait_for("again to interrupt")
    opencode.escape()
    hub.wait_session(state="idle", activity="interrupted")

    opencode.clear()
    opencode.pane.wait_for("Ask anything")
    opencode.prompt(ApiError(400))
    failed = hub.wait_session(state="failed", activity="The scripted model broke")
    assert failed["session_id"] != first["session_id"]
    opencode.exit()
    hub.wait_empty()


def test_its_prompt_outlives_sayso_and_the_next_sayso_takes_it_up(opencode, hub):
    opencode.start().prompt(Shell("touch one"), Shell("touch two"), Shell("touch three"))
    hub.wait_requests(1, 45)
    hub.hub.send_signal(signal.SIGSTOP)
    opencode.native_yes()
    opencode.wait_for_file("one")
    opencode.pane.wait_for("$ touch two")
    hub.stop(signal.SIGKILL)
    opencode.native_yes()
    opencode.wait_for_file("two")

    hub.serve()
    assert answer(hub, "allow")["summary"] == "touch three"
    opencode.wait_for_file("three")
    hub.wait_session(state="done")


def test_a_message_from_sayso_starts_a_turn_in_the_same_mode(opencode, hub):
    opencode.start("--agent", "plan").prompt(Say("A plan."))
    session_id = hub.wait_session(state="done", mode="plan")["session_id"]
    text = opencode.model.script([Say("A better plan.")])
    blocking.call("message", agent="opencode", session_id=session_id, text=text)
    hub.wait_session(state="done", activity="A better plan.", mode="plan")
    opencode.pane.wait_for("A better plan.")


def test_a_headless_run_is_not_held(opencode, hub):
    hub.run("rules", "add", "allow", "touch")
    pane = opencode.headless(hang := Hang(Shell("touch made.txt")))
    hang.wait(90)
    hub.wait_session(state="thinking", pane=None, hooked=True)
    hang.release()
    pane.wait_exit(45)
    assert "auto-rejecting" in pane.text()
    assert not (opencode.project / "made.txt").exists()
    hub.wait_empty()

    hub.hub.send_signal(signal.SIGSTOP)
    assert opencode.headless(Say("The end.")).wait_exit(90) == 0
    assert "The end." in opencode.pane.text()


def test_without_the_plugin_state_and_tokens_come_from_its_database(opencode, sayso):
    sayso.serve()
    opencode.start().prompt(hang := Hang(Shell("touch made.txt")), Say("All done."))
    sayso.wait_session(agent="opencode", state="thinking", pid=opencode.pid, hooked=False)
    hang.release()
    sayso.wait_session(45, state="working", activity="bash: touch made.txt")
    opencode.native_yes()
    sayso.wait_session(state="done", activity="All done.", title=TITLE, cwd=str(opencode.project))
    spent = {"input": 2000, "cached": 400, "output": 60, "total": 2460}
    assert sayso.json("usage")["total"] == spent

    opencode.prompt(QUESTIONS)
    sayso.wait_session(blocked=True)
    opencode.pane.wait_for("Which store?")
    opencode.escape()
    sayso.wait_session(state="idle", activity="interrupted")
    opencode.prompt(ApiError(400))
    sayso.wait_session(state="failed", activity="The scripted model broke")
    opencode.exit()
    sayso.wait_empty()


def test_the_plugin_takes_an_answer_after_the_countdown(opencode, hub):
    config_file.save("wait", "8s")  # longer than the plugin waits for a silent hub
    opencode.start().prompt(Shell("touch made.txt"))
    hub.run("allow", hub.wait_kept(60)["id"])
    opencode.wait_for_file("made.txt")
