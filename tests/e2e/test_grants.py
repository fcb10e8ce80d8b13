"""Default grants, their scope and their use, through the installed command and hooks."""

import pytest

from sayso.client import blocking
from sayso.protocol.wire import UserError
from sayso.storage import paths
from tests.support.asking import ask
from tests.support.git import add_worktree, init
from tests.support.waiting import until

ALLOW = {"behavior": "allow"}
LINE = "cd web && CI=1 npm test 2>&1 | tail -20"


@pytest.fixture
def agent(fake, sayso):
    agent = fake()
    (init(agent.cwd) / "web").mkdir()
    sayso.serve()
    return agent


def grant(sayso, hook):
    (request,) = sayso.wait_requests(1)
    sayso.run("allow", request["id"], "--always")
    assert hook.decision() == ALLOW


def assert_card(sayso, hook):
    (request,) = sayso.wait_requests(1)
    blocking.call("release", id=request["id"])
    assert hook.decision() is None


def listed(sayso):
    return sayso.json("rules", "list")["rules"]


def test_one_grant_covers_a_lines_variations_and_none_of_its_neighbours(agent, sayso):
    grant(sayso, ask(agent, LINE))
    for line in ("npm test", "timeout 60 npm test -- cart > /tmp/out.log 2>&1", "git status\ngrep -n a *.py"):
        assert ask(agent, line).decision() == ALLOW, line
    for line in ("npm publish", "cd .. && npm test", "NODE_OPTIONS=-r./x npm test", "tail .env"):
        assert_card(sayso, ask(agent, line))
    assert [(rule["pattern"], rule["uses"]) for rule in listed(sayso)] == [("npm test", 2), ("read", 1)]
    assert not paths.rules_file().exists()  # the first release reads only this file


def test_a_grant_is_for_the_repository_with_its_worktrees(agent, fake, sayso, home):
    add_worktree(agent.cwd, home / "fix")
    grant(sayso, ask(agent, "npm test", cwd=str(agent.cwd / "web")))
    assert ask(agent, "npm test").decision() == ALLOW
    assert ask(fake(project="fix"), "npm test").decision() == ALLOW
    assert_card(sayso, ask(fake(project="api"), "npm test"))


def test_only_a_grant_for_leaving_the_sandbox_covers_that(agent, sayso):
    def leave(command):
        return ask(agent, "", tool_input={"command": command, "dangerouslyDisableSandbox": True})

    grant(sayso, ask(agent, "npm test"))
    assert_card(sayso, leave("npm test"))
    grant(sayso, leave("make lint"))
    assert leave("make lint").decision() == ALLOW
    assert ask(agent, "make lint").decision() == ALLOW


@pytest.mark.parametrize(("line", "cause"), [("rm -rf src", "risk label"), ("make $TARGET", "variable")])
def test_always_with_nothing_to_grant_says_why_and_answers_nothing(agent, sayso, line, cause):
    hook = ask(agent, line)
    (request,) = sayso.wait_requests(1)
    with pytest.raises(UserError, match=cause):
        blocking.call("allow", id=request["id"], always=True)
    assert_card(sayso, hook)
    assert listed(sayso) == []


def test_no_folder_rule_covers_a_file_that_runs_later(agent, sayso):
    def write(name):
        return ask(agent, "", tool="Write", tool_input={"file_path": name, "content": "x"})

    sayso.run("rules", "add", "allow", "--path", agent.cwd)
    assert write("notes.md").decision() == ALLOW
    for name in (".git/hooks/pre-commit", ".git/config", ".claude/settings.json"):
        assert_card(sayso, write(name))


def grant_for_the_session(sayso, agent):
    hook = ask(agent, "make")
    (request,) = sayso.wait_requests(1)
    blocking.call("allow", id=request["id"], rule={"match": "action", "pattern": "make", "scope": "session"})
    assert hook.decision() == ALLOW
    assert ask(agent, "make").decision() == ALLOW


def resumed(fake, agent):
    again = fake()
    again.session_id = agent.session_id
    return again


@pytest.mark.parametrize("end", ["hook", "crash", "crash with no hub"])
def test_a_rule_for_a_session_ends_with_it(agent, fake, sayso, end):
    grant_for_the_session(sayso, agent)
    if end == "hook":
        agent.tell("SessionEnd")
    elif end == "crash":
        agent.kill()
    else:
        sayso.stop()
        agent.kill()
    until(lambda: listed(sayso) == [])
    if end == "crash with no hub":
        sayso.serve()
    assert_card(sayso, ask(resumed(fake, agent), "make"))
    until(lambda: "make" not in paths.grants_file().read_text())


def test_a_rule_for_a_session_outlasts_a_restart_of_sayso(agent, sayso):
    grant_for_the_session(sayso, agent)
    sayso.stop()
    sayso.serve()
    assert ask(agent, "make").decision() == ALLOW
    assert listed(sayso)[0]["uses"] == 2


def test_explain_gives_each_parts_verdict(sayso, home):
    shop = init(home / "shop")
    sayso.run("rules", "add", "allow", "--action", "npm test -- cart", "--project", shop)
    sayso.run("rules", "add", "deny", "git push")
    allowing, denying = sorted(listed(sayso), key=lambda rule: rule["effect"])
    assert allowing["pattern"] == "npm test"

    explained = sayso.json("rules", "explain", "npm test | tail -3; git push", "--project", shop)
    assert explained["verdict"] == "deny"
    assert [(part["command"], part["verdict"], part["rules"]) for part in explained["parts"]] == [
        ("npm test", "allow", [allowing["id"]]),
        ("tail -3", "ask", []),
        ("git push", "deny", [denying["id"]]),
    ]
    text = sayso.run("rules", "explain", "npm test && make lint", "--project", shop).stdout
    assert text.startswith("It gets a card.")
    assert 'allow "make lint" with ordinary arguments in ~/shop' in text


def test_a_broken_grants_file_allows_nothing_and_doctor_names_its_line(agent, sayso):
    grant(sayso, ask(agent, "npm test"))
    with paths.grants_file().open("a") as file:
        file.write("[[rule]\n")
    assert_card(sayso, ask(agent, "npm test"))
    assert "grants.toml:" in sayso.run("doctor", ok=False).stdout
