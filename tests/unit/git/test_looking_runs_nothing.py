"""Each test names a program in a repository's config. Plain git runs it, and Sayso must not."""

import os
import shutil
import subprocess
import time

import pytest

from sayso.git import turn, uncommitted, worktrees
from sayso.git.process import GitError
from sayso.git.shadow import shadow_of
from sayso.protocol.wire import UserError
from sayso.system.repository import find_working_tree
from tests.support.git import card, commit, git, init, look, write


class Trap:
    """A program that notes that it has run."""

    def __init__(self, home):
        self.path = home / "trap"
        self._mark = home / "trap-has-run"
        self.path.write_text(f"#!/bin/sh\ntouch {self._mark}\nexit 1\n")
        self.path.chmod(0o755)

    @property
    def has_run(self):
        return self._mark.exists()

    def assert_only_plain_git_runs_it(self, folder, *words):
        assert not self.has_run
        git(folder, *words, check=False)
        assert self.has_run


@pytest.fixture
def trap(home):
    return Trap(home)


@pytest.fixture
def shop(home):
    """With a remote, a commit to push, and changes of several kinds."""
    commit(init(home / "origin", "--initial-branch=main"), {"cart.py": "cart\n", "same.py": "same\n"})
    git(home, "clone", "origin", "shop")
    folder = home / "shop"
    commit(folder, {"pay.py": "pay\n"})
    write(folder, {"pay.py": "paid\n"})
    git(folder, "add", "pay.py")
    write(folder, {"cart.py": "CART\n", "new.py": "new\n"})
    os.utime(folder / "same.py", (1, 1))  # the index is stale
    return folder


def look_at_everything(folder):
    baseline = look(folder, turn.take_baseline, time.time())
    write(folder, {"cart.py": "CART\nmore\n", "later.py": "later\n"})
    changes = look(folder, uncommitted.changes)
    assert {"cart.py", "later.py"} <= {change.path for change in changes}
    for change in changes:
        assert look(folder, uncommitted.diff, change.path)
    for change in look(folder, turn.changes, baseline):
        assert look(folder, turn.diff, change.path, baseline)
    shown = card("git add . && git commit --amend -a && git push -f origin HEAD", folder)
    assert "amends" in shown and " to origin/" in shown["pushes"][0]


def do_everything(folder):
    look_at_everything(folder)
    worktrees.add(str(folder), "another")


@pytest.mark.parametrize(
    ("key", "attribute", "words"),
    [
        ("core.fsmonitor", "", "status"),
        ("filter.x.clean", "filter=x", "diff"),
        ("filter.x.process", "filter=x", "diff"),
        ("filter.x.smudge", "filter=x", "worktree add ../plain"),
        ("filter.lfs.clean", "filter=lfs", "diff"),
        ("filter.a.b=c.clean", "filter=a.b=c", "diff"),
        ("diff.x.textconv", "diff=x", "diff"),
        ("diff.x.command", "diff=x", "diff"),
        ("diff.external", "", "diff"),
    ],
)
@pytest.mark.parametrize("place", ["config", "include", "conditional include", "worktree", "user"])
def test_a_program_in_any_config(shop, trap, home, key, attribute, words, place):
    write(shop, {".git/info/attributes": f"* {attribute}\n"})
    file = {"config": ".git/config", "worktree": ".git/config.worktree", "user": home / ".gitconfig"}
    git(shop, "config", "--file", file.get(place, home / "included"), key, trap.path)
    if place == "include":
        git(shop, "config", "include.path", home / "included")
    elif place == "conditional include":
        git(shop, "config", "includeIf.onbranch:*.path", home / "included")
    elif place == "worktree":
        git(shop, "config", "extensions.worktreeConfig", "true")
    do_everything(shop)
    if place == "worktree" and "smudge" in key:
        words = "checkout HEAD cart.py"
    trap.assert_only_plain_git_runs_it(shop, *words.split())


@pytest.mark.parametrize(
    ("hook", "words"),
    [
        ("post-index-change", "status"),
        ("post-checkout", "worktree add ../plain"),
        ("reference-transaction", "branch plain"),
    ],
)
@pytest.mark.parametrize("folder", [".git/hooks", ".husky"])
def test_a_hook(shop, trap, hook, words, folder):
    (shop / folder).mkdir(exist_ok=True)
    shutil.copy(trap.path, shop / folder / hook)
    if folder == ".husky":
        git(shop, "config", "core.hooksPath", shop / folder)
    # Newer versions of git also take hooks from the config.
    git(shop, "config", "hook.x.command", trap.path)
    git(shop, "config", "hook.x.event", hook)
    do_everything(shop)
    trap.assert_only_plain_git_runs_it(shop, *words.split())


def test_a_pager(shop, trap):
    for key in ("core.pager", "pager.config", "pager.diff", "pager.log"):
        git(shop, "config", key, trap.path)
    do_everything(shop)
    assert not trap.has_run
    terminal, screen = os.openpty()
    subprocess.run(["git", "config", "--list"], cwd=shop, stdout=screen)
    os.close(screen)
    os.close(terminal)
    assert trap.has_run


def test_an_alias(shop, trap):
    git(shop, "config", "alias.save", f"!{trap.path}")
    assert card("git save && git commit", shop) == {"commits": ["not known: git save runs first"]}
    trap.assert_only_plain_git_runs_it(shop, "save")


def test_a_checker_of_signatures(shop, trap, home):
    headers, _, message = git(shop, "cat-file", "commit", "HEAD").partition("\n\n")
    signature = "gpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----"
    write(home, {"signed": f"{headers}\n{signature}\n\n{message}\n"})
    git(shop, "update-ref", "HEAD", git(shop, "hash-object", "-t", "commit", "-w", home / "signed"))
    git(shop, "config", "log.showSignature", "true")
    git(shop, "config", "gpg.program", trap.path)
    do_everything(shop)
    trap.assert_only_plain_git_runs_it(shop, "log", "-1")


def test_a_lazy_fetch(shop, trap):
    blob = git(shop, "rev-parse", "HEAD:cart.py")
    (shop / ".git" / "objects" / blob[:2] / blob[2:]).unlink()
    git(shop, "config", "core.repositoryFormatVersion", "1")
    git(shop, "config", "extensions.partialClone", "origin")
    git(shop, "config", "remote.origin.promisor", "true")
    git(shop, "config", "remote.origin.uploadPack", trap.path)
    with pytest.raises(GitError, match=blob):
        look(shop, uncommitted.changes)
    assert card("git commit -a", shop)["commits"][0].startswith("not known: git failed")
    with pytest.raises(UserError, match="git failed"):
        worktrees.add(str(shop), "another")
    trap.assert_only_plain_git_runs_it(shop, "diff", "HEAD")


@pytest.mark.parametrize("key", ["core.fsmonitor", "filter.x.clean", "diff.external"])
def test_a_program_in_a_submodule(shop, trap, home, key):
    git(shop, "submodule", "add", home / "origin", "library")
    git(shop, "config", "--file", ".gitmodules", "submodule.library.ignore", "none")
    git(shop, "commit", "-m", "Add the library", "library", ".gitmodules")
    git(shop, "config", "diff.submodule", "diff")
    git(shop, "config", "submodule.recurse", "true")
    library = shop / "library"
    write(library, {".gitattributes": "* filter=x\n", "cart.py": "CART\n"})
    git(library, "config", key, trap.path)
    do_everything(shop)  # while it is only dirty

    git(library, "update-ref", "HEAD", "HEAD~")
    look_at_everything(shop)
    assert "Subproject commit" in look(shop, uncommitted.diff, "library").text
    assert look(library, uncommitted.changes)
    trap.assert_only_plain_git_runs_it(shop, "diff")


def test_a_program_in_a_repository_that_is_not_tracked(shop, trap):
    git(init(shop / "inner"), "config", "core.fsmonitor", trap.path)
    do_everything(shop)
    trap.assert_only_plain_git_runs_it(shop / "inner", "status")


def test_a_filter_that_is_added_after_the_config_was_read(shop, trap):
    with shadow_of(find_working_tree(str(shop)), time.monotonic() + 60) as shadow:
        git(shop, "config", "filter.x.clean", trap.path)
        write(shop, {".gitattributes": "* filter=x\n"})
        assert "+CART" in uncommitted.diff(shadow, "cart.py").text
    trap.assert_only_plain_git_runs_it(shop, "diff")


def test_a_git_in_the_tree_with_a_relative_folder_on_path(shop, trap, monkeypatch):
    shutil.copy(trap.path, shop / "git")
    monkeypatch.setenv("PATH", f".:{os.environ['PATH']}")
    monkeypatch.chdir(shop)
    do_everything(shop)
    trap.assert_only_plain_git_runs_it(shop, "status")


def test_inherited_variables(shop, trap, home, monkeypatch):
    expected = look(shop, uncommitted.changes)
    monkeypatch.setenv("GIT_EXTERNAL_DIFF", str(trap.path))
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", f"'core.fsmonitor={trap.path}'")
    with monkeypatch.context() as misleading:
        for name in ("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"):
            misleading.setenv(name, str(home / "origin" / ".git"))
        assert look(shop, uncommitted.changes) == expected
        do_everything(shop)
    trap.assert_only_plain_git_runs_it(shop, "diff")


def state_of(folder):
    paths = [folder, *folder.rglob("*")]
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in paths}


@pytest.mark.parametrize(
    "setup", ["", "update-index --split-index", "gc", "sparse-checkout set --sparse-index src"]
)
def test_nothing_in_the_git_folder_is_written_or_touched(shop, setup):
    write(shop, {"src/a.py": "a\n", "docs/a.md": "a\n"})
    git(shop, "add", "src", "docs")
    git(shop, "commit", "-m", "Add folders", "src", "docs")
    if setup:
        git(shop, *setup.split())
    os.utime(shop / "same.py", (2, 2))
    before = state_of(shop / ".git")
    look_at_everything(shop)
    assert state_of(shop / ".git") == before
    assert "docs/a.md" not in [change.path for change in look(shop, uncommitted.changes)]
    git(shop, "status")
    assert state_of(shop / ".git") != before


def test_a_lock_of_the_agents_own_git_is_no_obstacle(shop):
    (shop / ".git" / "index.lock").touch()
    look_at_everything(shop)
    assert (shop / ".git" / "index.lock").exists()


def test_a_shadow_holds_no_content_and_goes_afterwards(shop, home):
    write(shop, {"cart.py": "a secret\n", "new.py": "a secret\n"})
    shadows = home / ".local/state/sayso/git"
    with shadow_of(find_working_tree(str(shop)), time.monotonic() + 60) as shadow:
        baseline = turn.take_baseline(shadow, time.time())
        write(shop, {"new.py": "a secret\nand another\n"})
        assert "secret" in uncommitted.diff(shadow, "cart.py").text
        assert "secret" in turn.diff(shadow, "new.py", baseline).text
        written = [os.path.join(folder, name) for folder, _, names in os.walk(shadows) for name in names]
        names = {os.path.basename(path) for path in written if not os.path.islink(path)}
        assert names == {"config", "alternates", "commondir", "HEAD", "index", "index.lock"}
    assert list(shadows.iterdir()) == []
