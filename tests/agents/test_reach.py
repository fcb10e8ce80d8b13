"""Real agents through tmux and SSH: their panes, messages to them, and an answer from another machine."""

from contextlib import closing

from sayso.client import blocking
from tests.agents.claude import Claude
from tests.agents.claude_model import ClaudeModel
from tests.agents.steps import Say, Shell
from tests.support.tmux import Tmux
from tests.support.waiting import until


def send(sayso, text):
    row = sayso.wait_session()
    blocking.call("message", agent=row["agent"], session_id=row["session_id"], text=text)


def wait_message(state, why=""):
    def last():
        return blocking.call("status")["messages"][-1]

    until(lambda: (last()["state"], last()["why"]) == (state, why), 40, last)


def test_a_pane_is_known_without_hooks_and_m_reaches_the_model(agent, sayso, tmux):
    board = sayso.open(tmux)
    agent.start().prompt(Say("Shall I go on?"))
    sayso.wait_session(pane=agent.pane.id, state="waiting")
    board.press("m")
    board.wait_for("enter send")
    board.type(text := agent.model.script([Say("Going on.")]))
    board.press("Enter")
    board.wait_for("Message to shop arrived", timeout=40)
    assert agent.model.received(text)


def test_a_message_waits_for_the_dialog_the_draft_and_copy_mode(running, agent, tmux):
    agent.start().prompt(Shell("touch made"), Say("Done."))
    running.run("release", running.wait_requests(1)[0]["id"])
    agent.wait_for_dialog()
    agent.model.script([Say("Noted.")], "Message: !touch ran \\")
    send(running, "!touch ran \\")
    wait_message("queued", "a dialog is open")
    assert not (agent.project / "made").exists()

    agent.native_yes()
    tmux.run("copy-mode", "-t", agent.pane.id)
    wait_message("queued", "its pane is in copy mode")
    tmux.run("set-buffer", "half a thought", ";", "paste-buffer", "-p", "-t", agent.pane.id)
    agent.pane.wait_for("half a thought")
    agent.pane.press("q")
    wait_message("queued", "a draft is in its input box")
    agent.pane.press("C-u")
    wait_message("arrived")
    until(lambda: agent.model.received("Message: !touch ran \\"))
    assert not (agent.project / "ran").exists()


def test_a_message_never_goes_to_the_shell_behind_an_agent(running, claude, tmux):
    claude.pane = tmux.open(["bash", "--norc"], cwd=claude.project, env=claude.env)
    claude.pane.type("claude --permission-mode manual\n")
    running.wait_session(60, pane=claude.pane.id, state="idle")
    claude.pane.wait_for("❯")
    claude.pane.press("C-z")
    claude.pane.wait_for("Stopped")
    send(running, "touch ran")
    wait_message("queued", "something else is in front in its pane")
    claude.pane.type("kill -9 %1\n")
    wait_message("not sent", "the session has ended")
    assert "touch ran" not in claude.pane.text()


def test_a_real_request_on_another_machine_is_answered_here(far, sayso, tmux):
    with far.there() as home:
        sayso.run("hooks", "enable", "claude")
        far_tmux = Tmux()
    with far_tmux, closing(ClaudeModel()) as model:
        board = sayso.open(tmux, "--ssh", "box")
        with far.there():
            claude = Claude(far_tmux, model, home / "api").start()
        board.wait_for("box:api", timeout=60)
        claude.prompt(Shell("touch made"), Say("Done."))
        sayso.answer("touch made", "y")
        claude.wait_for_file("made")
        sayso.wait_session(host="box", state="done")

        mine = tmux.attach(board)
        mine.type("g")
        until(lambda: far_tmux.run("list-clients", "-F", "#{pane_id}") == claude.pane.id, 30, board.text)
