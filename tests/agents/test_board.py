"""The board is right about the real agents, with hooks and without."""

import pytest

from sayso.core.modes import Mode
from tests.agents.steps import ApiError, Hang, Say, Script, Shell, Subagent, UsageLimit
from tests.support.fake_agent import enable
from tests.support.waiting import until

# The promise is 2 s from the event. Each wait starts at the key, before the agent has acted on it.
SOON = 3


@pytest.fixture(params=["hooks", "no hooks"])
def board(request, sayso, tmux):
    if request.param == "hooks":
        enable("claude", Mode.WATCH)
        enable("codex", Mode.WATCH)
    sayso.serve()
    return sayso


def finish_a_turn(agent, board, reply="All done."):
    agent.prompt(Say(reply))
    agent.wait_idle()
    return board.wait_session(SOON, state="done", activity=reply)


def test_turns_that_end_in_every_way(agent, board):
    agent.start()
    board.wait_session(SOON, state="idle", project="shop", pid=agent.pid)
    assert finish_a_turn(agent, board)["new_reply"]

    agent.prompt(Say("Shall I **go on?**"))
    board.wait_session(SOON, state="waiting", blocked=False)

    agent.prompt(ApiError())
    board.wait_session(SOON, state="failed")
    finish_a_turn(agent, board, "Back again.")
    agent.prompt(UsageLimit())
    board.wait_session(SOON, state="failed")

    agent.prompt(Shell("touch made.txt"))
    agent.wait_for_dialog()
    board.wait_session(SOON, state="waiting", blocked=True, activity="Bash: touch made.txt")
    agent.native_no()
    board.wait_session(SOON, state="idle", blocked=False)

    agent.prompt(stall := Hang())
    stall.wait()
    board.wait_session(SOON, state="thinking")
    agent.escape()
    board.wait_session(SOON, state="idle")


def test_compaction_clear_exit_resume_and_kill(agent, board):
    agent.start()
    first = finish_a_turn(agent, board)["session_id"]
    agent.compact()
    until(lambda: board.wait_session(session_id=first)["state"] in ("done", "idle"), SOON, board.sessions)

    agent.clear()
    until(lambda: [row["session_id"] == first for row in board.sessions()] == [False], SOON, board.sessions)
    board.wait_session(SOON, state="idle")
    second = finish_a_turn(agent, board)["session_id"]

    agent.exit()
    board.wait_empty(SOON)
    agent.resume()
    board.wait_session(SOON, session_id=second, state="idle", new_reply=False, pid=agent.pid)

    agent.prompt(stall := Hang())
    stall.wait()
    board.wait_session(SOON, state="thinking")
    agent.kill()
    board.wait_session(SOON, state="failed", dead=True)


def test_a_subagent_folds_into_its_parent(agent, board):
    agent.start().prompt(Subagent(stall := Hang(Say("Part done."))), Say("It is under way."))
    stall.wait()
    board.wait_session(SOON, subagents=1, state="working")
    stall.release()
    board.wait_session(subagents=0, state="done")


def test_a_stop_with_a_background_shell_is_not_done(claude, board):
    claude.start().prompt(
        Shell("until [ -e go ]; do sleep 0.1; done; touch x", background=True), Say("Started.")
    )
    claude.native_yes()
    until(lambda: claude.status == "shell")
    board.wait_session(SOON, state="working", activity="background work")
    (claude.project / "go").touch()
    board.wait_session(state="done")


def test_a_scripted_codex_command_is_blocked_and_then_runs(codex, board):
    codex.start().prompt(Script(Shell("sleep 8")))
    codex.wait_for_dialog()
    board.wait_session(SOON, blocked=True, activity="Bash: sleep 8")
    codex.native_yes()
    board.wait_session(SOON, state="working")


def test_codex_windows_come_and_go_while_the_daemon_stays(codex, board):
    def projects():
        return sorted(row["project"] for row in board.sessions())

    codex.start(daemon=True)
    first = finish_a_turn(codex, board)["session_id"]
    codex.clear()
    until(lambda: [row["session_id"] == first for row in board.sessions()] == [False], SOON, board.sessions)
    other = codex.another("api").start(daemon=True)
    other.prompt(Say("Here too."))
    other.wait_idle()
    until(lambda: projects() == ["api", "shop"], SOON, board.sessions)
    other.exit()
    until(lambda: projects() == ["shop"], SOON, board.sessions)
    other.resume(daemon=True)
    until(lambda: projects() == ["api", "shop"], describe=board.sessions)
    codex.kill()
    until(lambda: projects() == ["api"], SOON, board.sessions)


def test_sessions_that_began_before_sayso_are_listed(agent, sayso, tmux):
    agent.start().prompt(Say("All done."))
    agent.wait_idle()
    status = until(lambda: (found := sayso.json("status"))["state"] == "done" and found)
    assert not status["running"]
    assert [(row["agent"], row["pid"]) for row in status["sessions"]] == [(agent.name, agent.pid)]
    assert sayso.json("usage")["agents"][0]["total"] > 0

    pane = sayso.open(tmux)
    pane.wait_for("tokens")
    pane.wait_for("context")
    sayso.wait_session(state="done", new_reply=False)
