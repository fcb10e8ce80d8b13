"""What a card says of `git push`, against what git then does to the remote."""

import shutil
import subprocess

import pytest

from tests.support.git import card, commit, git, init, write


@pytest.fixture
def origin(home):
    write(home, {".gitconfig": "[user]\nname = Ann\nemail = ann@example.com\n"})
    first = init(home / "first", "--initial-branch=main")
    commit(first, {"a": "a\n"}, "Shared")
    git(home, "clone", "--bare", first, "origin.git")
    return home / "origin.git"


@pytest.fixture
def shop(home, origin):
    """Two commits ahead of its remote."""
    git(home, "clone", origin, "shop")
    commit(home / "shop", {"b": "b\n"}, "Add b")
    commit(home / "shop", {"c": "c\n"}, "Add c")
    return home / "shop"


def titles(folder, *revisions):
    return git(folder, "log", "--format=%h %s", *revisions).splitlines()


def run(line, folder):
    return subprocess.run(["bash", "-c", line], cwd=folder, capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("setup", "line", "branch"),
    [
        ("", "git push", "main"),
        ("git pack-refs --all", "git push -u origin main", "main"),
        ("", "cd .. && git -C shop push origin HEAD 2>&1 | tail", "main"),
        ("", "git push origin HEAD~:main", "main"),
        ("", "git push origin main:refs/heads/review", "review"),
        ("git switch -c fix", "git push -u origin fix", "fix"),
        ("git switch -c fix; git config push.autoSetupRemote true", "git push", "fix"),
        ("git switch -c fix; git config push.default current", "git push origin", "fix"),
        (
            "git switch -c fix; git branch -u origin/main; git config push.default upstream",
            "git push",
            "main",
        ),
        (
            "git switch -c fix; git branch -u origin/main; git config push.default upstream",
            "git push origin fix",
            "main",
        ),
        ("git branch old HEAD~", "git push origin old", "old"),
        ("git worktree add -b fix ../fix HEAD~", "cd ../fix && git push origin HEAD", "fix"),
    ],
)
def test_the_card_lists_what_the_remote_then_gains(shop, origin, setup, line, branch):
    assert run(setup, shop)
    before = git(origin, "rev-parse", "main")
    summary, fetched, *shown = card(line, shop)["pushes"]
    assert run(line, shop)
    assert shown == titles(origin, branch, "--not", before) != []
    assert summary.startswith(f"{len(shown)} commit") and summary.endswith(f" to origin/{branch}")
    assert ("new branch" in fetched) == (branch != "main")


def test_the_remote_is_not_asked(shop, origin):
    shutil.rmtree(origin)
    assert card("git push", shop) == {
        "in": ["~/shop, on main"],
        "pushes": ["2 commits to origin/main", "as last fetched", *titles(shop, "-2")],
    }


@pytest.mark.parametrize("line", ["git push -f", "git push --force-with-lease", "git push origin +main"])
def test_a_force_push_lists_what_it_drops(shop, origin, line):
    git(shop, "push")
    dropped = titles(shop, "-2")
    git(shop, "reset", "--hard", "HEAD~2")
    commit(shop, {"d": "d\n"}, "Add d")

    unforced = card("git push", shop)
    assert unforced["behind"] == ["by 2 commits, so git will refuse"] and "drops" not in unforced
    assert not run("git push", shop)

    assert card(line, shop)["drops"] == ["2 commits from origin/main", *dropped]
    assert run(line, shop)
    assert not set(dropped) & set(titles(origin, "main"))


def test_a_commit_in_the_same_line_is_counted(shop):
    write(shop, {"d": "d\n"})
    shown = card("git add . && git commit -m 'Add d' && git push", shop)
    assert shown["commits"] == ["1 file +1", "A d +1"]
    assert shown["pushes"][0] == "3 commits to origin/main"
    assert shown["pushes"][2:] == ["the commit above", *titles(shop, "-2")]
    assert card("git commit -m None; git push", shop)["pushes"] == [
        "not known: the commit before it would fail"
    ]


def test_an_amended_commit_that_was_pushed_is_dropped(shop):
    git(shop, "push")
    shown = card("git commit --amend -m Better && git push -f", shop)
    assert shown["pushes"] == ["1 commit to origin/main", "as last fetched", "the commit above"]
    assert shown["drops"] == ["1 commit from origin/main", *titles(shop, "-1")]


@pytest.mark.parametrize("line", ["git push origin --delete fix", "git push origin :fix"])
def test_deleting_a_branch_lists_what_only_it_holds(shop, line):
    git(shop, "push", "origin", "main:fix", "main~:refs/heads/other")
    shown = card(line, shop)
    assert shown["deletes"] == ["origin/fix"]
    assert shown["drops"] == ["1 commit from origin/fix", *titles(shop, "-1")]


def test_a_long_list_is_cut(shop):
    for number in range(6):
        git(shop, "commit", "--allow-empty", "-m", number)
    assert card("git push", shop)["pushes"][2:] == [*titles(shop, "-5"), "and 3 more"]


@pytest.mark.parametrize(
    ("setup", "line", "why"),
    [
        ("", "git push --all", "it has the option --all"),
        ("", "git push --tags", "it has the option --tags"),
        ("", "git pull && git push", "git pull runs first"),
        ("", "git push ../origin.git main", "../origin.git is not a remote of this repository"),
        ("", "git push origin nothing", "there is no branch nothing"),
        ("", "git push origin -- --output=x:main", "there is no commit --output=x"),
        ("", "git push origin :", "it pushes something other than a branch"),
        ("git tag v1", "git push origin v1", "it pushes something other than a branch"),
        ("git switch -c fix", "git push", "the branch has no upstream"),
        ("git switch --detach", "git push", "HEAD is on no branch"),
        ("git switch -c fix origin/main", "git push", "the branch's upstream has another name"),
        ("git config push.default matching", "git push", "push.default is matching"),
        ("git config remote.origin.push HEAD:other", "git push", "the config of origin says what to push"),
        (
            "git config remote.origin.pushurl x",
            "git push",
            "origin pushes to another URL than it fetches from",
        ),
        ("git remote set-branches origin main", "git push origin main:fix", "fix is not fetched from origin"),
    ],
)
def test_what_cannot_be_known_is_said(shop, setup, line, why):
    assert run(setup, shop)
    assert card(line, shop) == {"pushes": [f"not known: {why}"]}
