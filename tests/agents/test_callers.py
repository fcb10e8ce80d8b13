"""The real Claude Code in a sandbox, and twice in one session."""

import psutil

from tests.agents.driver import BIN
from tests.agents.steps import Say, Shell
from tests.support.sandbox import unshare
from tests.support.sayso import PROGRAM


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


def test_in_a_sandbox_it_has_a_row_and_cards_and_answers_nothing(claude, running, tmux):
    command = [*unshare(), BIN / "claude", "--permission-mode", "manual"]
    claude.pane = tmux.open(command, cwd=claude.project, env=claude.env)
    running.wait_session(60, state="idle", pane=claude.pane.id, hooked=True)
    [inside] = psutil.Process(claude.pane.pid).children()
    claude.pane.wait_for("❯")
    claude.prompt(Shell(f"{PROGRAM} allow 1234abcd 2>said; touch tried"), Say("Tried."))
    running.wait_session(pid=inside.pid, held=1)
    running.run("allow", running.requests()[0]["id"])
    claude.wait_for_file("tried", 60)
    assert "refused: this runs inside a Claude Code session" in (claude.project / "said").read_text()
    inside.kill()
    running.wait_empty()
