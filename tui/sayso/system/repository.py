"""The git repository that a folder belongs to, without starting git.

Rules are scoped to repositories, and anyone can write a `.git` file. So a link between a worktree and a
repository counts only if both ends name each other.
"""

import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sayso.policy.paths import is_within
from sayso.policy.repository import Repository
from sayso.system import jsonl

_POINTER_PREFIX = "gitdir: "
_MAX_POINTER_BYTES = 4096
_MAX_GITMODULES_BYTES = 256 * 1024
_MAX_WORKTREES = 256
_SUBMODULE_PATH = re.compile(r'^[ \t]*path[ \t]*=[ \t]*"?([^"\r\n]*)', re.MULTILINE)


class WorkingTree(NamedTuple):
    """A checkout, and where its git files are. All paths are resolved."""

    root: str
    git_folder: str  # holds its HEAD and its index
    common_folder: str  # holds what the repository's worktrees share


def find_working_tree(folder: str) -> WorkingTree | None:
    """The innermost checkout around the folder, so a submodule is one of its own. None outside git."""
    start = _resolved(folder) if folder.startswith("/") else ""
    if not start:
        return None
    for root in _upwards(start, os.path.realpath(Path.home())):
        if git_folder := _dot_git_target(root):
            common = _resolved(os.path.join(git_folder, _read_pointer(f"{git_folder}/commondir")))
            return WorkingTree(root, git_folder, common) if _is_repository_folder(common) else None
    return None


def find_repository(folder: str) -> Repository | None:
    """None outside git. A submodule belongs to its superproject."""
    start = _resolved(folder)
    if not start:
        return None
    home = os.path.realpath(Path.home())
    candidates = list(_upwards(start, home))
    unconfirmed = None
    for index, candidate in enumerate(candidates):
        git_folder = _git_folder_of(candidate)
        if not git_folder:
            continue
        is_submodule = any(_has_submodule(outer, candidate) for outer in candidates[index + 1 :])
        repository = None if is_submodule else _confirmed(candidate, git_folder, home)
        if repository:
            return repository
        unconfirmed = Repository(candidate, (candidate,))
    return unconfirmed


def _upwards(folder: str, home: str) -> Iterator[str]:
    while not _is_too_wide(folder, home):
        yield folder
        folder = os.path.dirname(folder)


def _is_too_wide(folder: str, home: str) -> bool:
    """Whether it holds many projects: the home folder, all above it, and a shared folder such as /tmp."""
    if is_within(home, folder):
        return True
    try:
        return bool(os.stat(folder).st_mode & stat.S_ISVTX)
    except OSError:
        return False


def _confirmed(folder: str, git_folder: str, home: str) -> Repository | None:
    """The repository whose git folder this is, if that repository knows `folder` as its own."""
    parent = os.path.dirname(git_folder)
    is_linked = os.path.basename(parent) == "worktrees" and _linked_tree(git_folder) == folder
    common = os.path.dirname(parent) if is_linked else git_folder
    if not _is_repository_folder(common):
        return None
    main_tree = _main_tree(common)
    root = main_tree or common
    if not is_linked and root != folder:
        return None
    if _is_too_wide(root, home):
        return Repository(folder, (folder,))
    # A worktree that only looks like a bare repository must not lend its rules.
    if not main_tree and os.path.lexists(f"{common}/.git"):
        return None
    trees = (main_tree, *_linked_trees(common), folder if is_linked else "")
    return Repository(root, tuple(dict.fromkeys(t for t in trees if t and not _is_too_wide(t, home))))


def _git_folder_of(folder: str) -> str:
    """Where the folder says that its git files are. That is the folder itself for a bare repository."""
    if git_folder := _dot_git_target(folder):
        return git_folder
    is_bare = _is_repository_folder(folder) and not _main_tree(folder)
    return folder if is_bare else ""


def _dot_git_target(folder: str) -> str:
    dot_git = f"{folder}/.git"
    if os.path.isdir(dot_git):
        return _resolved(dot_git) if _is_repository_folder(dot_git) else ""
    pointer = _read_pointer(dot_git)
    if not pointer.startswith(_POINTER_PREFIX):
        return ""
    return _resolved(os.path.join(folder, pointer.removeprefix(_POINTER_PREFIX)))


def _is_repository_folder(folder: str) -> bool:
    return os.path.isfile(f"{folder}/HEAD") and os.path.isdir(f"{folder}/objects")


def _main_tree(common: str) -> str:
    parent = os.path.dirname(common)
    return parent if _dot_git_target(parent) == common else ""


def _linked_trees(common: str) -> list[str]:
    names = sorted(entry.name for entry in jsonl.entries(f"{common}/worktrees"))
    return [_linked_tree(f"{common}/worktrees/{name}") for name in names[:_MAX_WORKTREES]]


def _linked_tree(record: str) -> str:
    """The worktree that a folder under `worktrees` stands for. Empty unless it points back."""
    pointer = _read_pointer(f"{record}/gitdir")
    if not pointer:
        return ""
    tree = _resolved(os.path.dirname(os.path.join(record, pointer)))
    return tree if tree and _dot_git_target(tree) == record else ""


def _has_submodule(tree: str, folder: str) -> bool:
    listing = _read(f"{tree}/.gitmodules", _MAX_GITMODULES_BYTES)
    return any(f"{tree}/{path.strip()}" == folder for path in _SUBMODULE_PATH.findall(listing))


def _read_pointer(path: str) -> str:
    return _read(path, _MAX_POINTER_BYTES).rstrip("\r\n")


def _read(path: str, limit: int) -> str:
    """Empty for a file that is missing, not regular or too large."""
    try:
        with jsonl.open_regular(path) as file:
            data = file.read(limit + 1)
    except OSError:
        return ""
    return os.fsdecode(data) if len(data) <= limit else ""


def _resolved(path: str) -> str:
    try:
        return os.path.realpath(path) if path else ""
    except (OSError, ValueError):  # a NUL or a lone surrogate
        return ""
