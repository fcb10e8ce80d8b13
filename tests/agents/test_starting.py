"""Starting the real Claude Code and Codex."""

from functools import partial

import pytest

from sayso.client import blocking
from sayso.protocol.commands import SendMessage
from sayso.setup import earlier_folders
from tests.agents.fleet import Fleet
from tests.agents.steps import Say, Shell
from tests.support import git
from tests.support.startable import AWKWARD_MESSAGE
from tests.support.waiting import until


@pytest.fixture
def fleet(sayso, claude, codex):
    return Fleet(sayso, claude, codex)


def test_both_start_in_worktrees_and_their_requests_arrive(fleet, sayso, claude, codex):
    for agent in (claude, codex):
        message = agent.model.script([Shell("touch made"), Say("Made it.")], AWKWARD_MESSAGE)
        sayso.run("new", agent.name, "--dir", fleet.repository, "--worktree", agent.name, "--", message)
        [request] = sayso.wait_requests(1, timeout=60)
        worktree = fleet.worktree(agent.name)
        assert (request["agent"], request["cwd"]) == (agent.name, str(worktree))
        assert agent.model.received(AWKWARD_MESSAGE)
        sayso.run("allow", request["id"])
        until((worktree / "made").exists)


def test_both_start_from_the_board_and_take_messages(fleet, sayso, claude, codex):
    for agent in (claude, codex):
        fleet.start(agent, Shell("touch made"), Say(f"Made by {agent.name}."), worktree=agent.name)
        sayso.answer("touch made", "y")
        agent.wait_for_file("made")
        fleet.board.wait_for(f"Made by {agent.name}.")
        [row] = [row for row in sayso.sessions() if row["cwd"] == str(agent.project)]
        blocking.send(SendMessage(agent=agent.name, session_id=row["session_id"], text="One more thing"))
        until(
            partial(agent.model.received, "One more thing"),
            30,
            lambda: f"{blocking.call('status')['messages']}\n{agent.pane.text()}",  # noqa: B023
        )


def test_the_folder_of_an_earlier_session_is_found(agent):
    agent.start().prompt(Say("Hello."))
    agent.wait_idle()
    agent.exit()
    assert earlier_folders.find([agent.name]) == [str(agent.project)]


def test_a_trust_dialog_is_told_of_and_left_alone(fleet, sayso, agent, tmux, home):
    message = agent.model.script([Say("Hello.")])
    done = sayso.run("new", agent.name, "--dir", git.init(home / "fresh"), message)
    assert "in ~/fresh is not on the board yet" in done.stderr
    [pane] = [pane for pane in tmux.panes() if f"attach -t {pane.id}\n" in done.stderr]
    pane.wait_for("Trust this folder?", timeout=60)
    assert not agent.model.received(message)
    assert not [row for row in sayso.sessions() if row["cwd"] == str(home / "fresh")]
