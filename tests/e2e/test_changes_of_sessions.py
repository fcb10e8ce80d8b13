"""A session's working tree, its changed files and their diffs, from a real hub."""

import os

import psutil
import pytest

from sayso.client import blocking
from sayso.protocol.commands import GetChanges, GetDiff, GetRequest, GetStatus
from sayso.protocol.diffs import ChangedFile, ChangedFiles, FileDiff, TreeView
from sayso.protocol.wire import UserError
from tests.support import fake_agent
from tests.support.git import commit, git, has_ended, init, wrap_git, write
from tests.support.waiting import until


@pytest.fixture
def shop(home):
    folder = init(home / "shop", "--initial-branch=main")
    commit(folder, {"cart.py": "one\ntwo\n", "pay.py": "pay\n"})
    return folder


def tree_of(agent):
    sessions = blocking.send(GetStatus()).sessions
    return next((session.tree for session in sessions if session.session_id == agent.session_id), None)


def wait_tree(agent, *expected):
    until(lambda: tree_of(agent) == TreeView(*expected), describe=lambda: tree_of(agent))


def changes(agent, extent="uncommitted", **more):
    return blocking.send(GetChanges(agent=agent.name, session_id=agent.session_id, extent=extent, **more))


def diff(agent, path, extent="uncommitted", **more):
    return blocking.send(
        GetDiff(agent=agent.name, session_id=agent.session_id, path=path, extent=extent, **more)
    )


def begin_turn(agent):
    """Returns once the baseline is taken."""
    agent.tell("UserPromptSubmit", prompt="Go on")
    until(lambda: has_just_begun(agent), describe=lambda: changes(agent, "turn"))


def has_just_begun(agent):
    return tree_of(agent) and changes(agent, "turn") == ChangedFiles(())


def test_totals_follow_the_ends_of_calls_and_turns(shop, fake, sayso):
    agent = fake()
    sayso.serve()
    begin_turn(agent)
    wait_tree(agent, str(shop), str(shop), "main")

    write(shop, {"cart.py": "one\n2\n3\n", "new.py": "new\n"})
    agent.write(fake_agent.tool_use("1", command="make"), fake_agent.tool_result("1"))
    wait_tree(agent, str(shop), str(shop), "main", 2, 3, 1)

    git(shop, "switch", "-c", "fix")
    commit(shop, {})
    agent.tell("Stop")
    wait_tree(agent, str(shop), str(shop), "fix")


def test_worktrees_share_a_repository_and_count_apart(shop, fake, sayso, home):
    git(shop, "worktree", "add", "-b", "fix", home / "shop-fix")
    write(home / "shop-fix", {"src/new.py": "new\n"})
    main, linked, outside = fake(), fake(project="shop-fix/src"), fake(project="notes")
    sayso.serve()
    for agent in (outside, main, linked):
        agent.tell("SessionStart")
    wait_tree(linked, str(home / "shop-fix"), str(shop), "fix", 1, 1, 0)
    wait_tree(main, str(shop), str(shop), "main")
    assert tree_of(outside) is None
    for extent in ("uncommitted", "turn"):
        with pytest.raises(UserError, match="~/notes is not in a git repository"):
            changes(outside, extent)


def test_git_runs_once_for_a_shared_tree_and_not_while_nothing_happens(shop, fake, sayso, home):
    write(shop, {"new.py": "new\n"})
    agents = [fake() for _ in range(5)]
    for agent in agents:
        agent.beat("idle")
    wrap_git(home, f'echo "$*" >> {home}/runs')
    sayso.serve()
    for agent in agents:
        wait_tree(agent, str(shop), str(shop), "main", 1, 1, 0)

    # Each new session takes a poll to be found, so the hub has been idle for some of those.
    write(shop, {"unseen.py": "unseen\n"})
    for count in (6, 7, 8):
        fake(project="notes").beat("idle")
        until(lambda count=count: len(sayso.sessions()) == count)
    assert (home / "runs").read_text().count("--numstat") == 1
    assert tree_of(agents[0]).files == 1

    changes(agents[0])
    assert tree_of(agents[1]).files == 2


def test_a_turn_has_what_it_committed_and_not_what_was_there_before(shop, fake, sayso):
    write(shop, {"cart.py": "one\ntwo\nmine\n", "notes.txt": "my notes\n"})
    agent = fake()
    sayso.serve()
    begin_turn(agent)
    write(shop, {"cart.py": "one\ntwo\nmine\nagent's\n", "pay.py": "paid\n"})
    git(shop, "commit", "-m", "Pay", "pay.py")
    agent.tell("Stop")

    assert changes(agent, "turn").files == (
        ChangedFile("cart.py", "modified", 1, 0),
        ChangedFile("pay.py", "modified", 1, 1),
    )
    assert diff(agent, "cart.py", "turn").text == "@@ -1,3 +1,4 @@\n one\n two\n mine\n+agent's\n"
    assert diff(agent, "pay.py", "turn").text == "@@ -1 +1 @@\n-pay\n+paid\n"
    assert [file.path for file in changes(agent).files] == ["cart.py", "notes.txt"]
    assert diff(agent, "cart.py").text.endswith("+mine\n+agent's\n")

    begin_turn(agent)
    assert diff(agent, "cart.py", "turn") == FileDiff("", "It has no changes.")


def test_a_turn_that_began_before_the_hub_is_not_guessed_at(shop, fake, sayso):
    agent = fake()
    agent.beat("busy")
    agent.write(fake_agent.prompt())
    write(shop, {"new.py": "new\n"})
    sayso.serve()
    until(lambda: tree_of(agent))
    until(lambda: "before Sayso was watching" in changes(agent, "turn").note)
    assert changes(agent, "turn").files == ()
    assert "before Sayso was watching" in diff(agent, "new.py", "turn").note


def test_only_changed_files_inside_the_tree_are_served(shop, fake, sayso, home):
    write(home, {"private/key": "secret\n"})
    write(shop, {".gitignore": ".env\n", ".env": "secret\n"})
    (shop / "folder").symlink_to(home / "private")
    (shop / "file").symlink_to(home / "private" / "key")
    agent = fake()
    sayso.serve()
    begin_turn(agent)
    for extent in ("uncommitted", "turn"):
        for path in ("../private/key", str(home / "private/key"), ".git/config", "", "a\0b"):
            with pytest.raises(UserError, match="not a path inside the working tree"):
                diff(agent, path, extent)
        for path in ("folder/key", ".env", "*", ":(glob)**"):
            assert diff(agent, path, extent) == FileDiff("", "It has no changes.")
    assert f"+{home}/private/key\n" in diff(agent, "file").text


def test_a_name_that_is_not_utf_8_can_be_listed_and_asked_for(shop, fake, sayso):
    try:
        write(shop, {os.fsdecode(b"caf\xe9.txt"): b"caf\xe9\n", r"plain\xe9": "plain\n"})
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    agent = fake()
    sayso.serve()
    begin_turn(agent)
    assert [file.path for file in changes(agent).files] == [r"caf\xe9.txt", r"plain\xe9"]
    assert diff(agent, r"caf\xe9.txt").text.endswith("+caf\ufffd\n")
    assert diff(agent, r"plain\xe9").text.endswith("+plain\n")


def test_in_a_flood_of_new_files_the_edits_are_still_listed(shop, fake, sayso):
    write(shop, {f"build/{number}.o": "x\n" for number in range(3500)} | {"pay.py": "paid\n"})
    agent = fake()
    sayso.serve()
    begin_turn(agent)
    listed = changes(agent)
    assert (len(listed.files), listed.left_out) == (2000, 1501)
    assert listed.files[-1].path == "pay.py"
    assert "too many new files" in listed.note
    assert tree_of(agent).files == 3501


def test_without_git_a_row_still_has_its_branch(shop, fake, sayso, home, monkeypatch):
    agent = fake()
    agent.beat("idle")
    monkeypatch.setenv("PATH", str(home / "tmp" / "bin"))
    sayso.serve()
    wait_tree(agent, str(shop), str(shop), "main", 0, 0, 0, "git is not installed, or is not on Sayso's PATH")
    with pytest.raises(UserError, match="git is not installed"):
        changes(agent)


def test_a_git_that_hangs_holds_up_no_request_and_ends_with_the_hub(shop, fake, sayso):
    os.mkfifo(shop / ".git" / "never")
    git(shop, "config", "include.path", "never")
    agent = fake()
    hub = psutil.Process(sayso.serve().pid)
    hook = agent.ask("git commit -m Fix")
    [request] = sayso.wait_requests(1)
    assert blocking.send(GetRequest(id=request["id"])).blocks[0].text == "git commit -m Fix"
    sayso.run("allow", request["id"])
    assert hook.decision() == {"behavior": "allow"}

    hanging = until(hub.children)
    sayso.stop()
    until(lambda: all(has_ended(process.pid) for process in hanging))


def test_a_card_lists_what_would_be_committed_also_after_an_edit(shop, fake, sayso):
    write(shop, {"pay.py": "paid\n", ".env": "key\n"})
    agent = fake()
    sayso.serve()
    agent.ask("git add -A && git commit -m Pay")
    [request] = sayso.wait_requests(1)

    def last_field(command=None):
        return blocking.send(GetRequest(id=request["id"], command=command)).blocks[-1].text

    # On a busy machine, git may miss the card's time limit.
    until(lambda: last_field() == "2 files +2 −1\nA .env +1\nM pay.py +1 −1", describe=last_field)
    until(lambda: last_field("git commit -am Pay") == "1 file +1 −1\nM pay.py +1 −1")


def test_a_session_on_another_host(far, fake, sayso):
    with far.there():
        api = init(far.home / "api", "--initial-branch=main")
        write(api, {"far.py": "only there\n"})
        agent = fake(project="api")
    sayso.serve("--ssh", "box")
    until(lambda: any(host["up"] for host in blocking.call("status")["hosts"]), 60)
    with far.there():
        agent.tell("UserPromptSubmit", prompt="Go on")
    wait_tree(agent, str(api), str(api), "main", 1, 1, 0)
    assert changes(agent, host="box").files == (ChangedFile("far.py", "new", 1),)
    assert changes(agent, "turn", host="box") == ChangedFiles(())
    write(api, {"far.py": "only there\nand new\n"})
    assert diff(agent, "far.py", "turn", host="box").text == "@@ -1 +1,2 @@\n only there\n+and new\n"
