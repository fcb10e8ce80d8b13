"""Which repository a folder belongs to, with repositories that real git made."""

import os
import shutil
from pathlib import Path

import pytest

from sayso.policy.repository import Repository
from sayso.system.repository import find_repository
from tests.support.git import add_worktree, git, init


def found(folder):
    return find_repository(str(folder))


def of(root, *trees):
    return Repository(str(root), tuple(map(str, trees)))


@pytest.fixture
def base(home):
    return Path(os.path.realpath(home))


@pytest.fixture
def shop(base):
    return init(base / "shop")


def test_a_subfolder_belongs_to_the_repository_around_it(shop, base):
    (shop / "web/src").mkdir(parents=True)
    (base / "link").symlink_to(shop / "web")
    for folder in (shop, shop / "web/src", shop / "not/made/yet", base / "link", shop / ".git/refs"):
        assert found(folder) == of(shop, shop)


@pytest.mark.parametrize("folder", ["", "/", "/no/such/folder", "/a\0b", "/\ud800"])
def test_there_is_none_outside_git(folder):
    assert find_repository(folder) is None


def test_a_relative_folder_starts_at_the_working_folder(shop, monkeypatch):
    monkeypatch.chdir(shop)
    assert found(".") == of(shop, shop)


def test_all_worktrees_give_the_same_repository(shop, base):
    beside = add_worktree(shop, base / "a fix")
    inside = add_worktree(shop, shop / ".claude/worktrees/b")
    for folder in (shop, beside, inside, beside / "web"):
        assert found(folder) == of(shop, shop, beside, inside)


def test_both_pointers_may_be_relative(shop, base):
    fix = add_worktree(shop, base / "fix")
    (fix / ".git").write_text("gitdir: ../shop/.git/worktrees/fix\n")
    (shop / ".git/worktrees/fix/gitdir").write_text("../../../../fix/.git\n")
    assert found(fix) == found(shop) == of(shop, shop, fix)


def test_a_bare_repository_is_the_root_of_its_worktrees(shop, base):
    bare = base / "store.git"
    git(base, "clone", "--bare", shop, bare)
    one, two = add_worktree(bare, base / "one"), add_worktree(bare, base / "two")
    assert found(one) == found(two) == found(bare) == of(bare, one, two)


def test_a_bare_repository_beside_its_worktrees_has_their_folder_as_its_root(shop, base):
    top = base / "top"
    git(base, "clone", "--bare", shop, top / ".bare")
    (top / ".git").write_text("gitdir: ./.bare\n")
    main = add_worktree(top, top / "main")
    assert found(main) == found(top) == of(top, top, main)


def test_a_submodule_belongs_to_its_superproject_in_every_worktree(shop, base):
    git(shop, "submodule", "add", init(base / "library"), "vendor/library")
    git(shop, "commit", "-m", "Add the library")
    fix = add_worktree(shop, base / "fix")
    git(fix, "submodule", "update", "--init")
    assert found(shop / "vendor/library") == found(fix / "vendor/library") == of(shop, shop, fix)


def test_a_clone_inside_a_repository_is_its_own_until_it_is_a_submodule(shop):
    inner = init(shop / "inner")
    assert found(inner) == of(inner, inner)
    git(shop, "submodule", "add", "./inner", "inner")
    assert found(inner) == of(shop, shop)


def test_a_repository_whose_git_folder_is_elsewhere_stands_alone(base):
    apart = init(base / "apart", "--separate-git-dir", base / "apart.git")
    assert found(apart / "web") == of(apart, apart)


@pytest.mark.parametrize("target", [".git", ".git/worktrees/fix", ".git/worktrees/none"])
def test_a_forged_pointer_gains_nothing(shop, base, target):
    fix = add_worktree(shop, base / "fix")
    forged = base / "forged"
    forged.mkdir()
    (forged / ".git").write_text(f"gitdir: {shop / target}\n")
    assert found(forged) == of(forged, forged)
    assert found(shop) == of(shop, shop, fix)


@pytest.mark.parametrize("target", ["shop/.git", "fix/.git"])
def test_a_symlink_to_anothers_git_files_gains_nothing(shop, base, target):
    add_worktree(shop, base / "fix")
    forged = base / "forged"
    forged.mkdir()
    (forged / ".git").symlink_to(base / target)
    assert found(forged) == of(forged, forged)


def test_a_record_of_ones_own_cannot_name_another_repository(shop, base):
    forged = base / "forged"
    record = forged / "fake/worktrees/x"
    record.mkdir(parents=True)
    (record / "gitdir").write_text(f"{forged}/.git\n")
    (record / "commondir").write_text(f"{shop}/.git\n")
    (forged / ".git").write_text(f"gitdir: {record}\n")
    assert found(forged) == of(forged, forged)


def test_a_worktree_that_is_made_to_look_bare_lends_nothing(shop, base):
    forged = base / "forged"
    for folder in (forged, shop / "objects", shop / "worktrees/x"):
        folder.mkdir(parents=True)
    (shop / "HEAD").write_text("ref: refs/heads/main\n")
    (shop / "worktrees/x/gitdir").write_text(f"{forged}/.git\n")
    (forged / ".git").write_text(f"gitdir: {shop}/worktrees/x\n")
    assert found(forged) == of(forged, forged)


def test_a_repository_cannot_claim_a_folder_that_does_not_point_back(shop, base):
    other = init(base / "other")
    add_worktree(shop, base / "fix")
    (shop / ".git/worktrees/fix/gitdir").write_text(f"{other}/.git\n")
    assert found(shop) == of(shop, shop)


def test_a_worktree_that_was_deleted_or_pruned_is_left_out(shop, base):
    fix = add_worktree(shop, base / "fix")
    moved = base / "moved"
    shutil.move(fix, moved)
    assert found(shop) == of(shop, shop)
    git(shop, "worktree", "prune")
    assert found(moved) == of(moved, moved)


@pytest.mark.parametrize(
    "make",
    [
        os.mkfifo,
        Path.mkdir,
        lambda path: path.write_bytes(b"gitdir: " + b"a/" * 1_000_000),
        lambda path: path.write_bytes(b"gitdir: \xff\0"),
        lambda path: path.symlink_to(path),
    ],
    ids=["fifo", "empty folder", "huge", "binary", "loop"],
)
def test_odd_files_are_passed_over(shop, make):
    (shop / "web").mkdir()
    (shop / ".git/worktrees/x").mkdir(parents=True)
    for name in ("web/.git", ".gitmodules", ".git/worktrees/x/gitdir"):
        make(shop / name)
    assert found(shop / "web") == of(shop, shop)


def test_a_repository_of_dotfiles_is_not_that_of_a_project(base):
    init(base)
    (base / "notes").mkdir()
    assert found(base / "notes") is None
    assert found(base) is None
    trial = add_worktree(base, base / "trial")
    assert found(trial) == of(trial, trial)


def test_nor_is_one_above_the_home_folder(shop, monkeypatch):
    monkeypatch.setenv("HOME", str(shop / "users/ann"))
    assert found(shop / "users/ann/notes") is None


def test_nor_is_one_in_a_folder_that_everyone_shares(base):
    shared = init(base / "shared")
    shared.chmod(0o1777)
    assert found(shared / "notes") is None
