"""The real Claude Code in a worktree."""

import subprocess

import pytest

from sayso.client import blocking
from tests.agents.steps import Say, Shell, Tool
from tests.support.fake_agent import enable


@pytest.fixture
def repository(claude):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", "init", "-q"], cwd=claude.project, check=True)
    subprocess.run(
        ["git", *identity, "commit", "-qm", "Start", "--allow-empty"], cwd=claude.project, check=True
    )
    return claude.project


@pytest.mark.parametrize("hooked", [True, False])
def test_a_row_keeps_its_name_and_its_transcript_in_a_worktree(claude, sayso, repository, hooked):
    if hooked:
        enable("claude")
    sayso.serve()
    claude.start().prompt(Say("Here."))
    sayso.wait_session(activity="Here.")
    claude.prompt(Tool("EnterWorktree", {"name": "feature"}), Shell("touch made"), Say("There."))
    sayso.wait_session(blocked=True, project="shop")
    claude.native_yes()
    sayso.wait_session(activity="There.", project="shop", cwd=f"{repository}/.claude/worktrees/feature")
    assert [row["project"] for row in sayso.json("status")["sessions"]] == ["shop"]
    sayso.stop()
    assert [row["project"] for row in sayso.json("status")["sessions"]] == ["shop"]


def test_a_session_that_starts_in_a_worktree_saves_rules_for_the_repository(claude, sayso, repository):
    enable("claude")
    sayso.serve()
    claude.start("--worktree", "feature").prompt(Shell("npm config get fund"))
    (request,) = sayso.wait_requests(1)
    assert request["project"] == "shop"
    detail = blocking.call("request", id=request["id"])
    assert (detail["project"], detail["has_worktrees"]) == ("~/shop", True)
