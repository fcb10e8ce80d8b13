"""Real agents, with a request that is past its countdown."""

import pytest

from sayso.agents import entry
from sayso.config import config_file
from tests.agents.steps import Say, Shell

# The promise is 1 s from the settlement. The wait starts at the key, before the agent has acted on it.
SOON = 2


@pytest.fixture
def board(sayso, tmux):
    sayso.run("hooks", "enable", "claude")
    config_file.save("wait", "2s")
    return sayso.open(tmux)


def asks_until_kept(claude, board, command):
    claude.start().prompt(Shell(command), Say("It is there."))
    board.wait_for("Kept for you")
    board.wait_for("1 request waits")
    claude.wait_for_dialog()


def outcomes(sayso):
    return [logged["outcome"] for logged in sayso.json("log")["entries"]]


def test_an_answer_after_the_countdown_gets_through(claude, board, sayso):
    asks_until_kept(claude, board, "touch made.txt")
    assert not (claude.project / "made.txt").exists()
    board.press("Tab")
    sayso.answer("$ touch made.txt", "y")
    claude.wait_for_file("made.txt")
    sayso.wait_session(state="done", activity="It is there.")
    assert outcomes(sayso) == ["allowed"]


@pytest.mark.parametrize("answer", ["native_yes", "native_no"])
def test_an_answer_in_the_agents_pane_removes_it(claude, board, sayso, answer):
    asks_until_kept(claude, board, "touch started && sleep 60")
    getattr(claude, answer)()
    sayso.wait_requests(0, SOON)
    board.wait_gone("1 request waits")
    assert outcomes(sayso) == ["settled elsewhere"]


def test_the_agents_own_timeout_withdraws_it_and_leaves_the_prompt(claude, board, sayso):
    settings = claude.hooks_file.read_text()
    assert str(entry.REQUEST_TIMEOUT) in settings
    claude.hooks_file.write_text(settings.replace(str(entry.REQUEST_TIMEOUT), "12"))
    claude.start().prompt(Shell("touch made.txt"))
    sayso.wait_kept()
    sayso.wait_session(30, blocked=True, held=0)
    board.wait_for("in its own pane")
    claude.native_yes()
    claude.wait_for_file("made.txt")


def test_an_agents_own_channel_takes_a_late_answer(codex, sayso):
    sayso.run("hooks", "enable", "codex")
    config_file.save("wait", "1s")
    sayso.serve()
    codex.start(daemon=True).prompt(Shell("touch made.txt"))
    sayso.run("allow", sayso.wait_kept(45)["id"])
    codex.wait_for_file("made.txt")
