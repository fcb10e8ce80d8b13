"""Making a worktree for a new session.

`git worktree add` would run the repository's hooks and filters. So the few files that register a worktree
are written here, as gitrepository-layout(5) describes them, and git does the rest through a shadow.
"""

import contextlib
import itertools
import os
import re
import shutil
import time
from pathlib import Path

from sayso.core.text import one_line
from sayso.git.looking import require_working_tree
from sayso.git.process import GitError
from sayso.git.shadow import Shadow, shadow_of
from sayso.protocol.wire import UserError
from sayso.storage.paths import tilde
from sayso.system import jsonl
from sayso.system.repository import WorkingTree, find_repository, find_working_tree

_TIME_LIMIT = 300.0
_MAX_NAME_LENGTH = 100
_NAME = re.compile(r"\w[\w.+-]*(/\w[\w.+-]*)*")
# While a branch is rebased, HEAD is detached and one of these names it.
_REBASED_BRANCH_FILES = ("rebase-merge/head-name", "rebase-apply/head-name")


def add(folder: str, name: str) -> str:
    """The path of the worktree for the branch `name`, beside the main one. It blocks. Raises UserError.

    A new branch starts at the HEAD of `folder`. A branch or a worktree that is already there is used.
    """
    check_name(name)
    tree = require_working_tree(os.path.abspath(folder))
    path = _path_for(tree, name)
    with shadow_of(tree, time.monotonic() + _TIME_LIMIT) as shadow:
        existing = find_working_tree(path)
        if existing and existing.root == path and existing.common_folder == tree.common_folder:
            _check_is_on(existing, name, shadow.deadline)
            return path
        if os.path.lexists(path):
            raise UserError(f"{tilde(path)} exists, and is not a worktree of this repository")
        _check_is_free(shadow, name)
        _create(shadow, path, name)
    return path


def check_name(name: str) -> None:
    """Fewer names than git takes, since it also names a folder. Raises UserError."""
    is_reserved = name == "HEAD" or ".." in name or name.endswith((".", ".lock")) or ".lock/" in name
    if is_reserved or len(name) > _MAX_NAME_LENGTH or not _NAME.fullmatch(name):
        raise UserError(
            f"{one_line(name, 40)!r} cannot name a branch and a folder. Use a name like fix-login"
        )


def _path_for(tree: WorkingTree, name: str) -> str:
    repository = find_repository(tree.root)
    if repository is None or tree.root not in repository.trees:
        raise UserError(f"{tilde(tree.root)} is a submodule. Start from the repository that holds it")
    return f"{repository.root.removesuffix('.git')}-{name.replace('/', '-')}"


def _branch_of(tree: WorkingTree, deadline: float) -> str:
    """The branch that is checked out, or is being rebased."""
    for file in _REBASED_BRANCH_FILES:
        with contextlib.suppress(OSError), jsonl.open_regular(f"{tree.git_folder}/{file}") as opened:
            return os.fsdecode(opened.readline(4096)).strip().removeprefix("refs/heads/")
    with shadow_of(tree, deadline) as shadow:
        return shadow.branch


def _check_is_on(tree: WorkingTree, name: str, deadline: float) -> None:
    """`fix/a` and `fix-a` share a folder."""
    branch = _branch_of(tree, deadline)
    if branch != name and branch.replace("/", "-") == name.replace("/", "-"):
        raise UserError(f"{tilde(tree.root)} is already the worktree of the branch {one_line(branch)}")


def _check_is_free(shadow: Shadow, name: str) -> None:
    """git keeps a branch to one worktree, even to one whose folder has gone."""
    if not shadow.resolve(f"refs/heads/{name}"):
        return
    common = shadow.tree.common_folder
    git_folders = [entry.path for entry in jsonl.entries(f"{common}/worktrees")]
    if not shadow.settings.is_on("core.bare"):
        git_folders.append(common)
    for git_folder in git_folders:
        has_head = os.path.isfile(f"{git_folder}/HEAD")
        if has_head and _branch_of(shadow.tree._replace(git_folder=git_folder), shadow.deadline) == name:
            raise UserError(f"the branch {name} is checked out in another worktree. See `git worktree list`")


def _create(shadow: Shadow, path: str, name: str) -> None:
    """If it fails, it removes just the two folders that it has made. The branch comes last."""
    ref = f"refs/heads/{name}"
    existing = shadow.resolve(ref)
    commit = existing or shadow.head
    if not commit:
        raise UserError("the repository has no commit yet to start a worktree from")
    with contextlib.ExitStack() as undo:
        try:
            os.mkdir(path)
            undo.callback(shutil.rmtree, path, ignore_errors=True)
            git_folder = _new_git_folder(shadow.tree.common_folder, os.path.basename(path))
            undo.callback(shutil.rmtree, git_folder, ignore_errors=True)
            _register(git_folder, path, ref, has_reftable=shadow.has_reftable)
        except OSError as error:
            raise GitError(f"{tilde(error.filename or path)} cannot be made: {error.strerror}") from None
        with shadow_of(WorkingTree(path, str(git_folder), shadow.tree.common_folder), shadow.deadline) as new:
            new.git("read-tree", "--reset", "-u", commit, index=str(git_folder / "index"))
            if shadow.has_reftable:
                new.git("symbolic-ref", "HEAD", ref)
            if not existing:
                new.git("update-ref", ref, commit, "")  # the empty value: only if there is none yet
        undo.pop_all()


def _new_git_folder(common_folder: str, name: str) -> Path:
    # It becomes part of the names of refs, such as `worktrees/ID/HEAD`.
    stem = re.sub(r"[^\w-]", "-", name)
    for suffix in itertools.chain([""], itertools.count(1)):
        git_folder = Path(common_folder, "worktrees", f"{stem}{suffix}")
        with contextlib.suppress(FileExistsError):
            git_folder.mkdir(parents=True)
            break
    return git_folder


def _register(git_folder: Path, path: str, ref: str, *, has_reftable: bool) -> None:
    if has_reftable:
        (git_folder / "reftable").mkdir()
        (git_folder / "reftable" / "tables.list").touch()
        ref = "refs/heads/.invalid"
    (git_folder / "gitdir").write_bytes(os.fsencode(f"{path}/.git\n"))
    (git_folder / "commondir").write_text("../..\n")
    (git_folder / "HEAD").write_bytes(os.fsencode(f"ref: {ref}\n"))
    Path(path, ".git").write_bytes(os.fsencode(f"gitdir: {git_folder}\n"))
