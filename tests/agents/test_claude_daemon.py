"""The real Claude Code under its daemon: the agents view, `--bg` and `claude attach`."""

from contextlib import closing

import pytest

from sayso.client import blocking
from sayso.protocol.wire import UserError
from tests.agents.claude_daemon import AGENTS_VIEW, Daemon
from tests.agents.steps import Say, Shell, Subagent
from tests.agents.test_claude_embedded import gate_risky_commands
from tests.agents.test_reach import send, wait_message
from tests.support.waiting import until


@pytest.fixture
def daemon(claude):
    with closing(Daemon(claude)) as driver:
        yield driver


def wait_panes(sayso, expected):
    def panes():
        return {row["title"]: row["pane"] for row in sayso.sessions()}

    until(lambda: panes() == expected, 30, panes)


def open_in_view(driver, title):
    def selected():
        lines = driver.pane.text().splitlines()
        return next((line[:20] for line in lines if line.startswith("❯")), "")

    driver.pane.wait_for(title, 60)
    while title not in (before := until(selected)):
        driver.pane.press("Down")
        until(lambda: selected() != before, describe=driver.pane.text)
    driver.pane.press("Enter")
    driver.pane.wait_gone(AGENTS_VIEW)


def test_after_the_agents_view_it_is_one_row_with_cards_the_gate_and_its_pane(claude, daemon, sayso, tmux):
    gate_risky_commands()
    board = sayso.open(tmux)
    claude.start().prompt(Say("First."))
    sayso.wait_session(state="done")
    claude.pane.press("Left")
    claude.pane.wait_for(AGENTS_VIEW, 60)
    daemon.wait_for_spare()
    until(lambda: [row["pid"] != claude.pid for row in sayso.sessions()] == [True], 30, sayso.sessions)
    sayso.wait_session(pane=claude.pane.id, project="shop")
    with pytest.raises(UserError, match="agents view"):
        send(sayso, "This would start a new session.")

    claude.pane.press("Enter")
    claude.pane.wait_gone(AGENTS_VIEW)
    (claude.project / "old").mkdir()
    claude.prompt(Shell("rm -rf old"), Shell("touch one"), Shell("touch two"), Say("Second."))
    assert sayso.wait_requests(1)[0]["prompt"] == "gate"
    sayso.answer("rm -rf old", "y")
    sayso.answer("Press y again", "y")
    sayso.answer("touch one", "y")
    claude.wait_for_file("one")
    assert not (claude.project / "old").exists()
    board.wait_for("touch two")
    claude.native_yes()
    sayso.wait_requests(0)
    sayso.wait_session(state="done", activity="Second.", pane=claude.pane.id)

    send(sayso, claude.model.script([Say("Third.")]))
    wait_message("arrived")
    sayso.wait_session(activity="Third.")
    user = tmux.attach(board)
    user.type("g")
    until(lambda: tmux.run("list-clients", "-F", "#{pane_id}") == claude.pane.id, describe=board.text)

    # The journal still has the first session, whose process lives.
    board.close()
    until(lambda: not sayso.json("status")["running"])
    sayso.serve()
    assert sayso.wait_session(pane=claude.pane.id)["pid"] != claude.pid


def test_a_detached_session_has_cards_and_g_attaches_to_it(claude, daemon, running, tmux):
    for name, value in claude.env.items():
        tmux.run("set-environment", "-g", name, value)
    daemon.start_job(Shell("touch one"), Subagent(Shell("touch two")), Say("Sent it off."))
    running.answer("touch one", "y")
    claude.wait_for_file("one")
    running.pane.wait_for("touch two")
    running.wait_session(pane=None, blocked=True)

    # A background subagent's dialog is hidden until Sayso lets go.
    tmux.attach(running.pane)
    running.answer("touch two", "g")
    pane = until(lambda: running.sessions()[0]["pane"], 60, running.pane.text)
    assert tmux.run("list-clients", "-F", "#{pane_id}") == pane
    until(lambda: "1. Yes" in tmux.run("capture-pane", "-p", "-t", pane), 30)
    assert running.requests() == []
    tmux.run("kill-pane", "-t", pane)
    running.wait_session(pane=None, blocked=True)


def test_each_pane_goes_with_the_session_that_it_shows(claude, daemon, sayso):
    first = daemon.start_job(Say("Red is done."), name="Paint it red")
    daemon.start_job(Say("Blue is done."), name="Paint it blue")
    sayso.serve()
    wait_panes(sayso, {"Paint it red": None, "Paint it blue": None})
    direct = daemon.open("attach", first)
    wait_panes(sayso, {"Paint it red": direct.pane.id, "Paint it blue": None})

    # The pane moves on to another session, and its command line says nothing of that.
    direct.pane.wait_for("Red is done.")
    direct.pane.press("Left")
    direct.pane.wait_for(AGENTS_VIEW, 60)
    open_in_view(direct, "Paint it blue")
    wait_panes(sayso, {"Paint it red": None, "Paint it blue": direct.pane.id})
    rows = {row["title"]: {"agent": "claude", "session_id": row["session_id"]} for row in sayso.sessions()}
    with pytest.raises(UserError, match="no pane"):
        blocking.call("message", **rows["Paint it red"], text="More red")
    blocking.call("message", **rows["Paint it blue"], text=claude.model.script([Say("Bluer.")]))
    wait_message("arrived")
    direct.pane.wait_for("Bluer.")

    # A new hub has not seen which terminal attached when.
    viewer = daemon.open("agents")
    open_in_view(viewer, "Paint it red")
    sayso.stop()
    sayso.serve()
    wait_panes(sayso, {"Paint it red": viewer.pane.id, "Paint it blue": direct.pane.id})
