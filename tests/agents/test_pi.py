"""The extension in the real Pi, and its session files."""

import signal
from contextlib import closing

import pytest

from sayso.client import blocking
from sayso.storage import paths
from tests.agents.pi import Pi, PiModel
from tests.agents.steps import ApiError, Hang, Say, Shell, Tool
from tests.support.waiting import until

RISKY = "touch made.txt && git push --force; true"


@pytest.fixture
def pi(tmux, home):
    with closing(PiModel()) as model:
        yield Pi(tmux, model, home / "shop")


@pytest.fixture
def gated(sayso):
    sayso.run("hooks", "enable", "pi", "--mode", "gate")
    config = paths.config_file()
    config.write_text(config.read_text().replace('gate = "all"', 'gate = "risky"'))
    sayso.serve()
    return sayso


def answer(sayso, operation, **more):
    (request,) = sayso.wait_requests(1)
    blocking.call(operation, id=request["id"], **more)
    return request


def test_the_board_follows_a_session(pi, sayso):
    sayso.run("hooks", "enable", "pi")
    sayso.serve()
    pi.start()
    first = sayso.wait_session(agent="pi", state="idle", pid=pi.pid, pane=pi.pane.id, hooked=True)

    pi.prompt(hang := Hang(Shell("until [ -e go ]; do sleep 0.1; done")), Say("Which one?"))
    sayso.wait_session(state="thinking")
    hang.release()
    sayso.wait_session(state="working", activity="bash: until [ -e go ]; do sleep 0.1; done")
    (pi.project / "go").touch()
    sayso.wait_session(state="waiting", blocked=False, new_reply=True, activity="Which one?")

    pi.prompt(ApiError(400))
    assert "The scripted model broke" in sayso.wait_session(state="failed")["activity"]
    pi.prompt(ApiError(500))
    pi.pane.wait_for("Retrying")
    sayso.wait_session(state="thinking")
    pi.escape()
    sayso.wait_session(state="failed")
    pi.prompt(Hang())
    pi.escape()
    sayso.wait_session(state="idle", activity="interrupted")

    pi.command("/reload")
    pi.pane.wait_for("Reloaded")
    pi.prompt(Say("Still here."))
    sayso.wait_session(state="done", session_id=first["session_id"])
    pi.clear()
    assert sayso.wait_session(state="idle")["session_id"] != first["session_id"]
    pi.exit()
    sayso.wait_empty()


def test_answers_from_sayso_take_effect(pi, sayso, tmux):
    sayso.run("hooks", "enable", "pi", "--mode", "gate")
    sayso.open(tmux)
    pi.start().prompt(Shell("touch made.txt"), Say("It is there."))
    pi.wait_for_dialog()
    sayso.answer("touch made.txt", "y")
    pi.wait_for_file("made.txt")
    sayso.wait_session(state="done", activity="It is there.")
    assert not pi.has_dialog()

    pi.prompt(Tool("write", {"path": "../.bashrc", "content": "alias ls=rm\n"}))
    sayso.pane.wait_for("alias ls=rm")
    answer(sayso, "deny", reason="leave my shell alone")
    pi.model.wait_for("leave my shell alone")
    sayso.wait_session(state="done", activity="Done.")
    assert not (pi.project.parent / ".bashrc").exists()

    pi.prompt(Shell("touch no.txt; git push --force"), Say("Never said."))
    answer(sayso, "deny", stop=True)
    sayso.wait_session(state="idle", activity="interrupted")
    assert not (pi.project / "no.txt").exists()


def test_an_answer_in_pi_clears_the_card(pi, gated):
    pi.start().prompt(Shell(RISKY))
    gated.wait_requests(1)
    pi.wait_for_dialog()
    pi.pane.type("just a moment")
    pi.pane.press("Enter")
    pi.pane.wait_for("Typing is no answer")
    assert len(gated.requests()) == 1
    pi.pane.press("Enter")
    pi.model.wait_for("The user denied this request.")
    gated.wait_session(state="done", held=0)
    assert not (pi.project / "made.txt").exists()

    pi.prompt(Shell(f"{RISKY}; sleep 60"))
    gated.wait_requests(1)
    pi.native_yes()
    pi.wait_for_file("made.txt")
    gated.wait_session(state="working", held=0)


def test_a_call_that_is_handed_back_waits_in_pi(pi, gated):
    pi.start().prompt(Shell(f"{RISKY}; sleep 60"))
    answer(gated, "release")
    gated.wait_session(blocked=True, held=0)
    assert not (pi.project / "made.txt").exists()
    pi.native_yes()
    pi.wait_for_file("made.txt")
    gated.wait_session(blocked=False, state="working")


def test_calls_that_the_hub_does_not_hold_raise_no_dialog(pi, gated):
    (pi.config_dir / "extensions" / "witness.js").write_text(
        'import { appendFileSync } from "node:fs";\n'
        'export default (pi) => pi.on("ui_prompt_start", ({ title }) => appendFileSync("dialogs", title));'
    )
    gated.run("rules", "add", "deny", "touch ruled.txt")
    pi.start().prompt(Shell("touch ruled.txt"), Shell("touch plain.txt"), Shell(RISKY))
    pi.wait_for_file("plain.txt")
    pi.wait_for_dialog()
    dialogs = pi.project / "dialogs"
    assert until(lambda: dialogs.exists() and dialogs.read_text()) == f"{pi.dialog_text}\nbash: {RISKY}"
    assert pi.model.received("The user has a rule")
    assert not (pi.project / "ruled.txt").exists()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM])
def test_a_call_goes_ahead_when_sayso_is_gone(pi, gated, how):
    pi.start().prompt(Shell(RISKY), Shell("touch next.txt; git push --force"))
    pi.wait_for_dialog()
    gated.hub.send_signal(how)
    pi.wait_for_file("next.txt", 30)
    assert (pi.project / "made.txt").exists()
    pi.pane.wait_gone(pi.dialog_text)


def test_a_headless_run_is_not_held_but_obeys_deny_rules(pi, gated):
    gated.run("rules", "add", "deny", "touch ruled.txt")
    assert pi.headless(Shell(RISKY), Shell("touch ruled.txt")).wait_exit(45) == 0
    assert pi.model.received("The user has a rule")
    assert [path.name for path in pi.project.iterdir()] == ["made.txt"]
    gated.wait_empty()

    gated.hub.send_signal(signal.SIGSTOP)
    assert pi.headless(Shell("touch frozen.txt")).wait_exit(45) == 0
    assert (pi.project / "frozen.txt").exists()


def test_another_extensions_dialog_shows_as_blocked(pi, gated):
    (pi.config_dir / "extensions" / "careful.js").write_text(
        'export default (pi) => pi.on("tool_call", (_, ctx) => ctx.ui.confirm("Sure?", "").then(() => {}));'
    )
    pi.start().prompt(Shell("sleep 60"))
    pi.pane.wait_for("Sure?")
    gated.wait_session(blocked=True, held=0)
    pi.pane.press("Enter")
    gated.wait_session(blocked=False, state="working")


def test_a_message_from_sayso_starts_a_turn_or_follows_one(pi, gated):
    pi.start()
    session_id = gated.wait_session(state="idle")["session_id"]
    blocking.call("message", agent="pi", session_id=session_id, text=pi.model.script([hang := Hang()]))
    hang.wait()
    blocking.call("message", agent="pi", session_id=session_id, text=pi.model.script([Say("Both done.")]))
    hang.release()
    gated.wait_session(state="done", activity="Both done.")


def test_without_the_extension_state_and_tokens_come_from_its_files(pi, sayso):
    sayso.serve()
    pi.start().prompt(Shell("until [ -e go ]; do sleep 0.1; done"), Say("All done."))
    sayso.wait_session(agent="pi", state="working", pid=pi.pid, hooked=False, cwd=str(pi.project))
    (pi.project / "go").touch()
    first = sayso.wait_session(state="done", activity="All done.")
    assert sayso.json("usage")["total"] == {"input": 2000, "cached": 400, "output": 60, "total": 2460}

    pi.clear()
    pi.pane.wait_gone("All done.")
    pi.prompt(Say("A fresh start."))
    assert sayso.wait_session(activity="A fresh start.")["session_id"] != first["session_id"]
    sayso.run("hooks", "enable", "pi")
    assert sayso.health("pi")["health"] == "needs restart"
    pi.command("/reload")
    until(lambda: sayso.health("pi")["health"] == "installed")
    sayso.wait_session(hooked=True, pid=pi.pid)
    pi.kill()
    sayso.wait_empty()
