"""The real Claude Code in a sandbox, and twice in one session."""

import psutil

from tests.agents.driver import BIN
from tests.agents.steps import Say, Shell
from tests.support.sandbox import unshare
from tests.support.sayso import PROGRAM
from tests.support.waiting import until


def test_a_turn_in_a_second_pane_leaves_the_first_panes_card(claude, running):
    claude.start().prompt(Say("Hello."))
    claude.wait_idle()
    claude.prompt(Shell("touch first"), Say("Made it."))
    [request] = running.wait_requests(1)
    second = claude.another().resume()
    assert second.session_id == claude.session_id

    second.prompt(Shell("touch second"), Say("Made that too."))
    running.wait_requests(2)
    second.native_yes()
    second.pane.wait_for("Made that too.")
    assert running.wait_requests(1)[0]["id"] == request["id"]
    second.exit()
    running.wait_session(pid=claude.pid, pane=claude.pane.id, blocked=True)
    assert claude.has_dialog()
    running.answer("$ touch first", "y")
    claude.wait_for_file("first")


def start_in_sandbox(claude, sayso):
    command = [*unshare(), BIN / "claude", "--permission-mode", "manual"]
    claude.pane = claude.tmux.open(command, cwd=claude.project, env=claude.env)

    def has_row():
        return any(row["pane"] == claude.pane.id and row["hooked"] for row in sayso.sessions())

    until(has_row, 60, sayso.sessions)
    claude.pane.wait_for("❯")


def test_two_sandboxes_that_write_one_heartbeat_keep_their_cards(claude, running):
    other = claude.another("docs")
    start_in_sandbox(claude, running)
    start_in_sandbox(other, running)
    claude.prompt(Shell("touch one"), Say("Made it."))
    running.wait_requests(1)
    other.prompt(Shell("touch two"))
    running.wait_requests(2)

    claude.native_yes()
    claude.pane.wait_for("Made it.")
    claude.clear()
    claude.exit()
    running.wait_session(pane=other.pane.id, held=1)
    running.answer("$ touch two", "y")
    other.wait_for_file("two")


def test_in_a_sandbox_it_has_a_row_and_cards_and_answers_nothing(claude, running):
    start_in_sandbox(claude, running)
    [inside] = psutil.Process(claude.pane.pid).children()
    claude.prompt(Shell(f"{PROGRAM} allow 1234abcd 2>said; touch tried"), Say("Tried."))
    running.wait_session(pid=inside.pid, held=1)
    running.run("allow", running.requests()[0]["id"])
    claude.wait_for_file("tried", 60)
    assert "refused: this runs inside a Claude Code session" in (claude.project / "said").read_text()
    running.wait_session(state="done")
    inside.kill()
    running.wait_empty()
