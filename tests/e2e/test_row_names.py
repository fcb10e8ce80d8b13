"""A row keeps its project's name while its session moves about."""

from sayso.client import blocking


def test_a_cd_renames_the_row_only_if_it_leaves_the_project(fake, sayso, home):
    agent = fake("qoder")
    sayso.serve()
    agent.tell("SessionStart")
    sayso.wait_session(project="shop")
    for folder, name in [("shop/.worktrees/fix", "shop"), ("shop/api", "shop"), ("shopping", "shopping")]:
        agent.tell("UserPromptSubmit", cwd=str(home / folder))
        sayso.wait_session(cwd=str(home / folder), project=name)


def test_a_heartbeat_that_follows_it_into_a_worktree_elsewhere_does_not(fake, sayso, home):
    agent = fake()
    agent.env["CLAUDE_PROJECT_DIR"] = str(agent.cwd)
    agent.beat("idle")
    sayso.serve()
    sayso.wait_session(project="shop")
    agent.beat("waiting", cwd=str(home / "trees" / "fix"))
    sayso.wait_session(project="shop", blocked=True)
    agent.ask()
    (request,) = sayso.wait_requests(1)
    assert blocking.call("request", id=request["id"])["project"] == "~/shop"
