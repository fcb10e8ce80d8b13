"""Real Claude Code and Codex in two worktrees of one repository, run from Sayso's pane alone."""

import time

from sayso.ui.key_guard import PAUSE
from tests.agents.fleet import Fleet
from tests.agents.steps import Hang, Say, Shell
from tests.support.waiting import until


def move_to(board, branch):
    def is_there():
        rows = [row[:90] for row in board.text().splitlines() if row.startswith("▌")]
        return any(f" {branch} " in row for row in rows)

    board.wait_for("quit")
    if not is_there():
        board.press("j")
    until(is_there, describe=board.text)


def test_start_answer_review_comment_and_interrupt(sayso, claude, codex):
    fleet = Fleet(sayso, claude, codex, size=(160, 45))
    board = fleet.board

    write = Shell("echo 'RATE = 0.19' > tax.py")
    fleet.start(claude, write, Say("The rate is in."), worktree="vat", text="Add the tax rate")
    board.wait_for("task Add the tax rate", timeout=60)
    sayso.answer("RATE = 0.19", "y")
    board.wait_for("The rate is in.")

    endless = Hang()
    fleet.start(codex, Shell("touch index.sql"), endless, worktree="index", text="Add an index")
    board.wait_for("task Add an index", timeout=60)
    sayso.answer("touch index.sql", "y")
    endless.wait()
    for text in ("2 worktrees", "vat +1", "index ±"):
        board.wait_for(text)

    move_to(board, "vat")
    board.press("d")
    board.wait_for("c comment")  # first, since the board shows the line too, in the command
    board.wait_for("RATE = 0.19")
    board.type(f"c{claude.model.script([Say('I will look it up.')], 'Is that the rate in France?')}\r")
    board.wait_for("s send")
    board.press("s")
    board.wait_for("enter send")
    board.press("Enter")
    board.wait_for("arrived", timeout=40)
    assert claude.model.received("| +RATE = 0.19")
    board.press("Escape")
    board.wait_for("I will look it up.")

    move_to(board, "index")
    board.press("x")
    board.wait_for("Interrupt Codex in shop-index?")
    time.sleep(PAUSE)
    board.press("y")
    board.wait_for("Interrupted shop-index.")
    codex.pane.wait_for("interrupted")
    assert {row["agent"]: row["state"] for row in sayso.sessions()} == {"claude": "done", "codex": "idle"}
