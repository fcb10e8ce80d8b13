"""The one way to run git on a working tree: through a git folder of Sayso's own, its shadow.

An agent can write its repository's config, and many settings name a program. So git is never shown that
config, nor the user's, nor any hooks. The shadow links to the repository's objects and refs, has a copy of
its index, and takes over only the settings that are listed here. An attribute may still name a filter or a
diff driver, but nothing defines one. No remote is defined either, so nothing can be fetched.

One rule is left to callers: git must not look into a submodule, which has its own config. So use `diff`
below, and no command such as `status` or `add`.
"""

import contextlib
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from sayso.git import process, settings
from sayso.git.process import GitError, Output
from sayso.storage import paths
from sayso.system import jsonl
from sayso.system.repository import WorkingTree

# git takes a larger file for binary, and does not compare its lines.
MAX_FILE_SIZE = 8 * 1024 * 1024
_MAX_INDEX_SIZE = 256 * 1024 * 1024
_MAX_HEAD_SIZE = 4096
# Twice the longest time that a shadow is used for, which is to make a worktree.
_ABANDONED_AFTER = 600

_COMMON_LINKS = ("refs", "packed-refs", "reftable", "shallow", "info/exclude", "info/attributes")
_OWN_LINKS = ("reftable", "info/sparse-checkout")
# Plain values that decide what counts as a change. None names a program.
_KEPT_SETTINGS = (
    "core.autocrlf",
    "core.checkstat",
    "core.eol",
    "core.filemode",
    "core.ignorecase",
    "core.precomposeunicode",
    "core.sparsecheckout",
    "core.sparsecheckoutcone",
    "core.symlinks",
    "core.trustctime",
    "index.sparse",
)
# The user's files of patterns, with their default names.
_PATTERN_FILES = {"core.excludesfile": "ignore", "core.attributesfile": "attributes"}
_FIXED_SETTINGS = {"core.bigfilethreshold": str(MAX_FILE_SIZE), "core.safecrlf": "false"}


class Shadow:
    """Runs git on one working tree, all within one deadline. Get one from `shadow_of`."""

    def __init__(self, tree: WorkingTree, folder: Path, deadline: float) -> None:
        self.tree = tree
        self.deadline = deadline
        self.settings = settings.read(tree, deadline)
        self.hash_name = "sha256" if self.settings.get("extensions.objectformat") == "sha256" else "sha1"
        self.has_reftable = self.settings.get("extensions.refstorage") == "reftable"
        self._common_folder = folder
        self._git_folder = folder / "worktree"
        self._has_index = False
        self._options = [word for setting in self._chosen_settings() for word in ("-c", setting)]
        self._lay_out()

    def git(
        self,
        *words: str,
        cwd: str = "",
        stdin: bytes = b"",
        limit: int = process.MAX_OUTPUT,
        ok: Sequence[int] = (0,),
        index: str = "",
    ) -> Output:
        """It runs in the tree's root, unless `cwd` is given. Raises GitError."""
        # With no HOME, git finds no config of the user's.
        variables = {
            "GIT_DIR": str(self._git_folder),
            "GIT_WORK_TREE": self.tree.root,
            "GIT_INDEX_FILE": index or str(self._git_folder / "index"),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_NO_REPLACE_OBJECTS": "1",
        }
        return process.run(
            [*self._options, *words],
            cwd=cwd or self.tree.root,
            variables=variables,
            deadline=self.deadline,
            stdin=stdin,
            limit=limit,
            ok=ok,
        )

    def diff(self, *words: str, limit: int = process.MAX_OUTPUT) -> Output:
        self._copy_index()
        # To tell whether a submodule is dirty, git would start another git in it.
        return self.git("diff", "--ignore-submodules=dirty", *words, limit=limit)

    def list_files(self, *words: str, cwd: str = "") -> Output:
        self._copy_index()
        # Otherwise git expands a sparse index, and in doing so touches the repository's objects.
        sparse = ["--sparse"] if self.settings.is_on("index.sparse") else []
        return self.git("ls-files", "-z", "--full-name", "--exclude-standard", *sparse, *words, cwd=cwd)

    def resolve(self, revision: str) -> str:
        """The hash of the commit. Empty if there is none."""
        if revision.startswith(("-", "^")):
            return ""
        return self.git("rev-parse", "--quiet", "--verify", f"{revision}^{{commit}}", ok=(0, 1)).line

    @cached_property
    def head(self) -> str:
        """The hash of HEAD. Empty before the first commit."""
        return self.resolve("HEAD")

    @cached_property
    def branch(self) -> str:
        """Empty if HEAD is detached."""
        return self.git("symbolic-ref", "--quiet", "HEAD", ok=(0, 1)).line.removeprefix("refs/heads/")

    @property
    def empty_tree(self) -> str:
        """What to compare with where there is no commit. git knows it without storing it."""
        return hashlib.new(self.hash_name, b"tree 0\0", usedforsecurity=False).hexdigest()

    def _chosen_settings(self) -> Iterator[str]:
        for key in _KEPT_SETTINGS:
            if key in self.settings:
                yield f"{key}={self.settings.get(key)}"
        config_home = paths.xdg_folders()[paths.CONFIG_HOME]
        for key, name in _PATTERN_FILES.items():
            path = self.settings.get(key, f"{config_home}/git/{name}")
            yield f"{key}={os.path.expanduser(path)}"
        for key, value in _FIXED_SETTINGS.items():
            yield f"{key}={value}"

    def _lay_out(self) -> None:
        """The files of a linked worktree, which do as well for a main one."""
        common = self._common_folder
        own = self._git_folder
        for folder in (own / "info", common / "info", common / "objects" / "info"):
            folder.mkdir(parents=True)
        (common / "config").write_text(self._format())
        for name in _COMMON_LINKS:
            (common / name).symlink_to(f"{self.tree.common_folder}/{name}")
        (common / "borrowed").symlink_to(f"{self.tree.common_folder}/objects")
        (common / "objects" / "info" / "alternates").write_text("../borrowed\n")
        (own / "commondir").write_text("..\n")
        for name in _OWN_LINKS:
            (own / name).symlink_to(f"{self.tree.git_folder}/{name}")
        _copy(f"{self.tree.git_folder}/HEAD", own / "HEAD", _MAX_HEAD_SIZE)
        # With the lock taken, git does not spend time on refreshing the copy of the index.
        (own / "index.lock").touch()

    def _format(self) -> str:
        lines = ["[core]", "repositoryformatversion = 1", "[extensions]"]
        if self.hash_name == "sha256":
            lines.append("objectformat = sha256")
        if self.has_reftable:
            lines.append("refstorage = reftable")
        return "\n".join(lines) + "\n"

    def _copy_index(self) -> None:
        """An index holds names and hashes, and no content. A split one is several files."""
        if self._has_index:
            return
        for entry in jsonl.entries(self.tree.git_folder):
            if entry.name == "index" or entry.name.startswith("sharedindex."):
                _copy(entry.path, self._git_folder / entry.name, _MAX_INDEX_SIZE)
        self._has_index = True


@contextlib.contextmanager
def shadow_of(tree: WorkingTree, deadline: float) -> Iterator[Shadow]:
    """`deadline` is on the monotonic clock. Raises GitError, also for an OSError inside the block."""
    try:
        _shadows_folder().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _shadows_folder().mkdir(mode=0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=_shadows_folder(), ignore_cleanup_errors=True) as folder:
            yield Shadow(tree, Path(folder), deadline)
    except OSError as error:
        where = f"{paths.tilde(error.filename)}: " if isinstance(error.filename, str) else ""
        raise GitError(f"git could not be run: {where}{error.strerror or error}") from None


def remove_abandoned() -> None:
    """A hub that is killed while git runs leaves a shadow behind."""
    for entry in jsonl.entries(_shadows_folder()):
        stamp = jsonl.stamp(entry.path)
        if stamp and time.time() - stamp.modified_at > _ABANDONED_AFTER:
            shutil.rmtree(entry.path, ignore_errors=True)


def _shadows_folder() -> Path:
    # Not in /tmp, where even a sandboxed agent could write a config into one.
    return paths.state_dir() / "git"


def _copy(source: str, target: Path, limit: int) -> None:
    """The copy keeps the file's time, by which git tells whether it can trust an index."""
    if not os.path.isfile(source):
        raise GitError(f"{paths.tilde(source)} is missing, or is not a regular file")
    with jsonl.open_regular(source) as original, target.open("wb") as copy:
        status = os.fstat(original.fileno())
        if status.st_size > limit:
            raise GitError(f"{paths.tilde(source)} is too large")
        shutil.copyfileobj(original, copy)
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
