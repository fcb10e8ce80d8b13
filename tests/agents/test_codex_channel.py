"""Sayso as a second client of the real Codex daemon."""

import signal
import sys

import pytest

from sayso.client import blocking
from sayso.protocol.wire import UserError
from tests.agents import codex_notes
from tests.agents.steps import Hang, Patch, Say, Script, Shell, Subagent, Together, Tool
from tests.support.waiting import until

SOON = 3
EDITS_DIALOG = "make the following edits"


@pytest.fixture
def hub(sayso):
    sayso.run("hooks", "enable", "codex")
    sayso.serve()
    return sayso


def begin(codex, sayso, **options):
    """Start a window on the daemon and finish a turn, by when Sayso has connected."""
    codex.start(daemon=True, **options).prompt(Say("Hello."))
    codex.wait_idle()
    return sayso.wait_session(state="done")["session_id"]


def the_card(sayso):
    (request,) = sayso.wait_requests(1)
    return request


def outcomes():
    return [entry["outcome"] for entry in blocking.call("log")["entries"]]


def test_a_command_is_one_card_beside_the_native_prompt_for_the_full_wait(codex, running):
    begin(codex, running)
    codex.prompt(Shell('touch "it\'s" made'), Say("Made."))
    codex.wait_for_dialog()
    request = the_card(running)
    assert request["summary"] == 'touch "it\'s" made'
    assert request["deadline"] - request["opened"] == pytest.approx(600)
    running.answer("made", "y")
    codex.wait_for_file("it's")
    codex.pane.wait_gone(codex.dialog_text)
    running.wait_session(state="done", activity="Made.")
    assert outcomes() == ["allowed"]


def test_a_command_takes_just_the_decisions_that_it_lists(codex, hub):
    begin(codex, hub)
    codex.prompt(Shell("touch refused"))
    request = the_card(hub)
    assert "deny" not in request["offers"]
    hub.run("deny", request["id"])
    codex.pane.wait_gone(codex.dialog_text)
    codex.wait_idle()
    assert not (codex.project / "refused").exists()

    codex.prompt(Shell("mkdir -p kept"), Shell("mkdir -p kept"), Say("Twice."))
    request = the_card(hub)
    assert "start with mkdir -p kept" in blocking.call("request", id=request["id"])["grant"][0]
    blocking.call("allow", id=request["id"], grant=True)
    hub.wait_session(state="done", activity="Twice.")
    assert "mkdir" in (codex.config_dir / "rules" / "default.rules").read_text()

    hub.run("rules", "add", "deny", "touch")
    codex.prompt(Shell("touch refused"))
    until(lambda: len(outcomes()) == 3, describe=outcomes)
    codex.wait_idle()
    assert not (codex.project / "refused").exists()


def test_a_native_answer_clears_its_card_and_no_other(codex, hub):
    begin(codex, hub)
    codex.prompt(Together(*[Shell("echo x >> twice; sleep 20")] * 2))
    hub.wait_requests(2)
    codex.native_yes()
    (left,) = hub.wait_requests(1, SOON)
    codex.wait_for_file("twice")
    assert not left["may_be_settled"]

    hub.run("release", left["id"])
    hub.wait_session(blocked=True, held=0)
    codex.native_yes()
    hub.wait_session(SOON, blocked=False, state="working")
    assert sorted(outcomes()) == ["handed back", "settled elsewhere"]


def test_patches_are_shown_declined_and_allowed(codex, hub):
    (codex.project / "old.txt").write_text("one\ntwo\n")
    patch = Patch("*** Update File: old.txt\n*** Move to: new.txt\n@@\n-one\n+uno\n*** Add File: added\n+hi")
    begin(codex, hub)
    codex.prompt(patch, patch)
    codex.pane.wait_for(EDITS_DIALOG)
    first = the_card(hub)
    added, moved = (block["text"] for block in blocking.call("request", id=first["id"])["blocks"])
    assert "+hi" in added
    assert moved.strip().endswith("-one\n+uno\n two")
    hub.run("deny", first["id"])
    until(lambda: [each for each in hub.requests() if each["id"] != first["id"]])
    assert not (codex.project / "added").exists()

    # A new Sayso is sent the request again, but has to find the patch itself.
    hub.stop()
    hub.serve()
    again = the_card(hub)
    assert "+uno" in blocking.call("request", id=again["id"])["blocks"][0]["text"]
    hub.run("allow", again["id"])
    codex.wait_for_file("new.txt")
    codex.pane.wait_gone(EDITS_DIALOG)


def test_mcp_calls_are_denied_and_allowed_for_the_session(codex, hub):
    notes = codex.project / "notes"
    codex.configure(
        mcp_servers={"notes": {"command": sys.executable, "args": [codex_notes.__file__, str(notes)]}}
    )
    begin(codex, hub)
    codex.prompt(*(Tool("mcp__notes.add_note", {"text": text}) for text in "abc"), Say("Noted all."))
    codex.pane.wait_for("Allow for this session")
    first = the_card(hub)
    assert (first["tool"], first["summary"]) == ("mcp__notes__add_note", "a")
    hub.run("deny", first["id"])
    (second,) = until(lambda: [each for each in hub.requests() if each["summary"] == "b"])
    blocking.call("allow", id=second["id"], grant=True)
    hub.wait_session(state="done", activity="Noted all.")
    assert notes.read_text() == "b\nc\n"
    codex.pane.wait_gone("Allow for this session")


def test_questions_are_answered_and_skipped(codex, hub):
    options = [{"label": label, "description": "A colour"} for label in ("Red", "Blue")]
    question = {"id": "colour", "header": "Colour", "question": "Which colour?", "options": options}
    begin(codex, hub)
    codex.command("/plan")
    codex.pane.wait_for("Plan mode")
    codex.prompt(*[Tool("request_user_input", {"questions": [question]})] * 2, Say("Understood."))
    first = the_card(hub)
    assert (first["kind"], first["summary"]) == ("question", "Which colour?")
    blocking.call("allow", id=first["id"], answers=[["Blue"]])
    codex.model.wait_for('{"colour":{"answers":["Blue"]}}')
    hub.run("deny", the_card(hub)["id"])
    codex.model.wait_for('{"answers":{}}')
    hub.wait_session(state="done", activity="Understood.")


def test_a_mid_turn_question_is_answered_and_ends_with_its_turn(codex, hub):
    asked = [
        {"title": "Which one?", "options": ["Red", "Blue"]},
        {"title": "How big?", "options": ["S", "L"]},
    ]
    begin(codex, hub)
    codex.prompt(start := Hang(Tool("request_user_input_async", {"questions": asked})), Hang(), end := Hang())
    hub.wait_session(state="thinking")
    start.release()
    cards = {card["summary"]: card["id"] for card in hub.wait_requests(2)}
    codex.pane.wait_for("2 questions")
    blocking.call("allow", id=cards["Which one?"], answers=[["Blue"]])
    codex.pane.wait_for("Re: Which one?")
    codex.pane.wait_for("1 question")
    assert the_card(hub)["summary"] == "How big?"
    end.release()
    hub.wait_session(state="done", held=0)


def test_a_request_that_the_hook_had_gets_no_second_card(codex, sayso):
    sayso.run("hooks", "enable", "codex")
    codex.start(daemon=True)
    # Without this file, Sayso does not connect.
    pid_file = codex.config_dir / "app-server-daemon" / "daemon.pid"
    hidden = pid_file.rename(pid_file.with_suffix(".hidden"))
    try:
        sayso.serve()
        codex.prompt(Shell("touch first"), Shell("touch second"))
        request = the_card(sayso)
    finally:
        hidden.rename(pid_file)
    assert request["prompt"] == "brief"
    sayso.run("release", request["id"])
    codex.native_yes()
    codex.wait_for_file("first")
    assert the_card(sayso)["prompt"] == "racing"
    assert outcomes() == ["handed back"]


def test_a_frozen_sayso_holds_nothing_up_and_wakes_to_no_stale_card(codex, hub):
    begin(codex, hub)
    codex.prompt(Shell("touch made.txt"), stall := Hang())
    the_card(hub)
    hub.hub.send_signal(signal.SIGSTOP)
    codex.native_yes()
    stall.wait()
    assert (codex.project / "made.txt").exists()
    hub.hub.send_signal(signal.SIGCONT)
    hub.wait_session(SOON, held=0, blocked=False)


def test_a_scripted_command_is_answered_with_untrusted_hooks(codex, hub):
    begin(codex, hub, hooks="skip")
    codex.prompt(Script(Shell("touch scripted")))
    hub.run("allow", the_card(hub)["id"])
    codex.wait_for_file("scripted")
    hub.wait_session(state="done")


def test_a_subagent_keeps_the_hook_and_gets_no_second_card(codex, hub):
    begin(codex, hub)
    codex.prompt(Subagent(Shell("touch errand")), Say("Delegated."))
    request = the_card(hub)
    assert request["deadline"] - request["opened"] == pytest.approx(25)
    hub.run("release", request["id"])
    codex.native_yes()
    codex.wait_for_file("errand")
    assert outcomes() == ["handed back"]


def test_an_auto_reviewed_turn_is_not_held(codex, hub):
    codex.configure(approvals_reviewer="auto_review")
    begin(codex, hub)
    codex.prompt(Shell("touch made.txt"))
    codex.wait_for_file("made.txt")
    assert codex.model.reviews == 1
    assert outcomes() == ["handed back"]


def test_turning_codex_off_withdraws_the_card_and_a_dead_daemon_does_too(codex, hub):
    begin(codex, hub)
    codex.prompt(Shell("touch made.txt"))
    request = the_card(hub)
    hub.run("hooks", "disable", "codex")
    hub.wait_requests(0, SOON)
    with pytest.raises(UserError):
        blocking.call("allow", id=request["id"])
    codex.wait_for_dialog()

    hub.run("hooks", "enable", "codex")
    the_card(hub)
    codex.stop_daemon()
    hub.wait_requests(0, SOON)
    assert not (codex.project / "made.txt").exists()


def test_a_finished_thread_and_its_subagent_are_not_kept_alive(codex, hub):
    codex.configure(thread_unload_delay_secs=1)
    begin(codex, hub)
    codex.prompt(Subagent(stall := Hang()), Shell("touch made.txt"))
    stall.wait()
    request = the_card(hub)
    assert len(codex.loaded_threads()) == 2
    stall.release()
    # The turn outlives its window, and so does the card.
    codex.kill()
    hub.run("allow", request["id"])
    codex.wait_for_file("made.txt")
    until(lambda: not codex.loaded_threads(), describe=codex.loaded_threads)
    hub.wait_empty()


def test_a_message_goes_through_the_daemon_and_spares_the_draft(codex, hub):
    session = begin(codex, hub)
    codex.pane.type("half a thought")
    codex.pane.wait_for("half a thought")
    text = codex.model.script([Say("Got it.")], "!echo this is no command")
    blocking.call("message", agent="codex", session_id=session, text=text)
    hub.wait_session(state="done", activity="Got it.")
    assert "half a thought" in codex.pane.wait_for("Got it.")
    assert not codex.model.received("half a thought")
