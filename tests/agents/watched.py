"""What must hold for each real agent whose prompts are answered in its own pane."""

import os
import shutil
import signal

import pytest

from sayso.storage import paths
from tests.agents.steps import ApiError, Hang, Say, Shell, Subagent, Together
from tests.agents.test_reach import send, wait_message
from tests.support.waiting import until

# A command that runs until the test lets it end.
HELD = "sh -c 'touch began; until [ -e go ]; do sleep 0.1; done'"


def finish_a_turn(agent, board, reply="All done."):
    agent.prompt(Say(reply))
    return board.wait_session(state="done", activity=reply)


class Watched:
    """A subclass gives the `agent` fixture, its fullest mode, its shell tool and one reply's tokens."""

    @pytest.fixture(params=["hooks", "no hooks"])
    def board(self, request, agent, sayso):
        sayso.hooked = request.param == "hooks"
        if sayso.hooked:
            sayso.run("hooks", "enable", agent.name)
        sayso.serve()
        return sayso

    def test_turns_that_end_in_every_way(self, agent, board):
        agent.start()
        board.wait_session(agent=agent.name, state="idle", project="shop", pid=agent.worker_pid)
        row = finish_a_turn(agent, board)
        assert (row["new_reply"], row["hooked"]) == (True, board.hooked)
        usage = board.json("usage")["projects"]
        assert usage == [{"project": str(agent.project), **self.tokens, "total": sum(self.tokens.values())}]

        agent.prompt(Together(Say("First this."), Shell(HELD)), stall := Hang(Say("Shall I go on?")))
        agent.wait_for_dialog()
        board.wait_session(state="waiting", blocked=True, activity=f"{self.shell}: {HELD}")
        assert board.requests() == []
        agent.native_yes()
        board.wait_session(state="working", blocked=False)
        (agent.project / "go").touch()
        board.wait_session(state="thinking")
        stall.release()
        board.wait_session(state="waiting", blocked=False, activity="Shall I go on?", pane=agent.pane.id)
        send(board, agent.model.script([Say("Going on.")]))
        wait_message("arrived")
        board.wait_session(state="done", activity="Going on.")

        agent.prompt(ApiError(400))
        assert "The scripted model broke" in board.wait_session(state="failed")["activity"]

        agent.prompt(Shell("touch made.txt"))
        board.wait_session(blocked=True)
        agent.native_no()
        board.wait_session(state="idle", blocked=False)

        agent.prompt(stall := Hang())
        stall.wait()
        board.wait_session(state="thinking")
        agent.escape()
        board.wait_session(state="idle")

    def test_several_prompts_a_subagents_and_a_question(self, agent, board):
        agent.start()
        agent.prompt(
            Together(Shell("touch one"), Shell("touch two")),
            Subagent(Shell("touch three"), inner := Hang(self.subagent_end)),
            self.question,
            Say("Thanks."),
        )
        board.wait_session(blocked=True)
        agent.native_yes()
        agent.wait_for_second_dialog()
        # A new hub reads the files afresh, so it cannot be the first prompt that still shows.
        board.stop()
        board.serve()
        board.wait_session(blocked=True)
        agent.native_yes()
        agent.wait_for_file("two")
        agent.pane.wait_for("touch three")
        board.wait_session(blocked=True, subagents=1)
        agent.native_yes()
        inner.wait()
        board.wait_session(state="working", blocked=False)
        inner.release()
        agent.pane.wait_for("Which one?")
        board.wait_session(blocked=True, subagents=0, activity="ask_user: Which one?")
        agent.answer_question()
        board.wait_session(state="done", activity="Thanks.")

    def test_clear_exit_resume_and_kill(self, agent, board):
        agent.start()
        first = finish_a_turn(agent, board)["session_id"]
        agent.clear()
        until(lambda: [row["session_id"] == first for row in board.sessions()] == [False], 15, board.sessions)
        second = finish_a_turn(agent, board, "Afresh.")["session_id"]
        agent.exit()
        board.wait_empty()

        agent.resume()
        assert finish_a_turn(agent, board, "Back again.")["session_id"] == second
        agent.prompt(Shell("touch made.txt"))
        board.wait_session(blocked=True, session_id=second, pid=agent.worker_pid)
        os.kill(agent.worker_pid, signal.SIGKILL)
        board.wait_session(state="failed", dead=True)

    def test_two_in_one_folder_are_told_apart_with_no_hub(self, agent, sayso):
        other = agent.another()
        agent.start().prompt(Say("One."))
        other.start().prompt(Say("Two."))
        agent.clear()
        agent.prompt(Say("Three."))

        def rows():
            return {row["pid"]: row["activity"] for row in sayso.json("status")["sessions"]}

        until(lambda: rows() == {agent.worker_pid: "Three.", other.worker_pid: "Two."}, 15, rows)

    def test_it_works_on_whatever_becomes_of_sayso(self, agent, sayso):
        sayso.run("hooks", "enable", agent.name, "--mode", self.mode)
        agent.start("--yolo")

        def works(name):
            (agent.project / name).mkdir()
            agent.prompt(Shell(f"rm -rf {name}"), Say(f"Survived: {name}"))
            screen = agent.pane.wait_for(f"Survived: {name}", 30)
            assert not (agent.project / name).exists()
            assert "fail" not in screen.lower()

        works("not-running")
        sayso.serve().send_signal(signal.SIGSTOP)
        works("frozen")
        sayso.stop(signal.SIGKILL)
        works("killed")
        shutil.rmtree(paths.launcher().parent)
        works("uninstalled")
