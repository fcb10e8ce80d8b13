"""Making worktrees, checked by what real git then says of them."""

import shutil

import pytest

from sayso.git import worktrees
from sayso.protocol.wire import UserError
from sayso.system.repository import find_repository
from tests.support.git import commit, git, init, write


@pytest.fixture
def shop(home):
    folder = init(home / "shop", "--initial-branch=main")
    commit(folder, {"src/cart.py": "cart\n"})
    return folder


def test_a_new_worktree_is_one_that_git_can_use_and_remove(shop, home):
    write(shop, {"src/cart.py": "not committed\n"})
    fix = home / "shop-fix-login"
    assert worktrees.add(str(shop / "src"), "fix/login") == str(fix)
    assert (fix / "src/cart.py").read_text() == "cart\n"
    assert git(fix, "status", "--short", "--branch") == "## fix/login"
    assert git(shop, "status", "--short", "--branch") == "## main\n M src/cart.py"
    assert find_repository(str(fix)).root == str(shop)

    commit(fix, {"new.py": "new\n"}, "In the worktree")
    assert git(shop, "log", "-1", "--format=%s", "fix/login") == "In the worktree"
    git(shop, "fsck", "--strict")
    assert git(shop, "worktree", "prune", "--dry-run", "--verbose") == ""
    git(shop, "worktree", "remove", fix)
    assert not fix.exists()


def test_from_a_worktree_it_starts_at_that_head_and_goes_beside_the_main_one(shop, home):
    git(shop, "worktree", "add", "-b", "first", home / "elsewhere" / "first")
    commit(home / "elsewhere" / "first", {"first.py": ""})
    assert worktrees.add(str(home / "elsewhere" / "first"), "second") == str(home / "shop-second")
    assert (home / "shop-second" / "first.py").exists()


def test_a_bare_repository_gets_its_worktrees_beside_it(shop, home):
    git(home, "clone", "--bare", shop, "api.git")
    git(home / "api.git", "worktree", "add", "-b", "first", home / "first")
    assert worktrees.add(str(home / "first"), "main") == str(home / "api-main")
    assert git(home / "api-main", "status", "--short", "--branch") == "## main"


def test_from_a_sparse_checkout_it_has_all_files(shop, home):
    git(shop, "sparse-checkout", "set", "--sparse-index", "docs")
    worktrees.add(str(shop), "fix")
    assert (home / "shop-fix" / "src" / "cart.py").exists()
    assert git(home / "shop-fix", "status", "--short") == ""


def test_an_existing_worktree_is_used_with_its_work(shop, home):
    path = worktrees.add(str(shop), "fix")
    write(home / "shop-fix", {"work.py": "work\n"})
    assert worktrees.add(str(shop), "fix") == path
    assert (home / "shop-fix" / "work.py").exists()


def test_a_free_branch_is_used_where_it_stands(shop, home):
    git(shop, "branch", "old", "HEAD~")
    git(shop, "pack-refs", "--all")
    worktrees.add(str(shop), "old")
    assert git(home / "shop-old", "status", "--short", "--branch") == "## old"
    assert git(home / "shop-old", "rev-parse", "HEAD") == git(shop, "rev-parse", "HEAD~")


def test_a_branch_that_is_in_use_is_refused(shop, home):
    git(shop, "worktree", "add", "-b", "gone", home / "gone")
    shutil.rmtree(home / "gone")
    git(shop, "worktree", "add", "-b", "rebased", home / "rebased")
    git(home / "rebased", "rebase", "--exec", "false", "HEAD~", check=False)
    assert git(home / "rebased", "branch", "--show-current") == ""
    for name in ("main", "gone", "rebased"):
        with pytest.raises(UserError, match="checked out in another worktree"):
            worktrees.add(str(shop), name)
        assert not (home / f"shop-{name}").exists()


@pytest.mark.parametrize(
    "name",
    ["", "-f", "../up", "a b", "a..b", "a/", "/a", ".a", "a.", "a.lock", "HEAD", "a\n", "@", "a" * 101],
)
def test_a_bad_name_is_refused(shop, name):
    with pytest.raises(UserError, match="cannot name a branch"):
        worktrees.add(str(shop), name)


def test_what_is_in_the_way_is_left_alone(shop, home):
    write(home, {"shop-mine/work.txt": "work\n"})
    with pytest.raises(UserError, match="~/shop-mine exists, and is not a worktree"):
        worktrees.add(str(shop), "mine")
    assert (home / "shop-mine" / "work.txt").exists()
    worktrees.add(str(shop), "fix/a")
    with pytest.raises(UserError, match="already the worktree of the branch fix/a"):
        worktrees.add(str(shop), "fix-a")


def test_a_failure_leaves_nothing_behind(shop, home):
    with pytest.raises(UserError, match="'refs/heads/main' exists"):
        worktrees.add(str(shop), "main/part")
    assert not (home / "shop-main-part").exists()
    assert len(git(shop, "worktree", "list").splitlines()) == 1


def test_where_no_worktree_can_start(shop, home):
    with pytest.raises(UserError, match="not in a git repository"):
        worktrees.add(str(home / "tmp"), "fix")
    git(home, "init", "empty")
    with pytest.raises(UserError, match="no commit yet"):
        worktrees.add(str(home / "empty"), "fix")
    git(shop, "submodule", "add", init(home / "library"), "library")
    with pytest.raises(UserError, match="is a submodule"):
        worktrees.add(str(shop / "library"), "fix")
