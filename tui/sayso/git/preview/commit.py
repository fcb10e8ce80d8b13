"""What `git commit` would commit, after any `git add` in the same line."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from sayso.git import listing, uncommitted
from sayso.git.preview.line import GitCommand, Unknown
from sayso.git.process import GitError, TooSlow
from sayso.git.shadow import Shadow
from sayso.protocol.diffs import ChangedFile

_ADD_FLAGS = "-A --all -u --update -v --verbose"
_COMMIT_FLAGS = (
    "-a --all -i --include -o --only --amend --allow-empty --allow-empty-message -e --edit --no-edit"
    " -n --no-verify --verify -q --quiet -v --verbose -s --signoff -S --gpg-sign --no-gpg-sign --reset-author"
)
_COMMIT_VALUE_OPTIONS = (
    "-m --message -F --file -C --reuse-message --author --date --trailer --cleanup --fixup --squash"
)
_WHOLE_TREE = (":/",)


class Commit(NamedTuple):
    """A commit that is yet to be made."""

    files: list[ChangedFile]
    amends: bool
    is_made: bool  # git refuses an empty one


class Staging:
    """The paths that the line's `git add` commands take from the working tree."""

    def __init__(self) -> None:
        self.tracked: set[str] = set()
        self.untracked: set[str] = set()

    def add(self, shadow: Shadow, command: GitCommand) -> None:
        """Raises Unknown."""
        arguments = command.arguments(_ADD_FLAGS)
        if not arguments.operands and not arguments.has("-A --all -u --update"):
            return
        pathspecs = arguments.operands or _WHOLE_TREE
        kinds = ["--cached"] if arguments.has("-u --update") else ["--cached", "--others"]
        _check_matches(shadow, command, kinds, arguments.operands)
        self.tracked |= _matching(shadow, command, ["--modified"], pathspecs)
        if "--others" in kinds:
            self.untracked |= _matching(shadow, command, ["--others"], pathspecs)


def preview(shadow: Shadow, command: GitCommand, staging: Staging) -> Commit:
    """Raises Unknown."""
    arguments = command.arguments(_COMMIT_FLAGS, _COMMIT_VALUE_OPTIONS)
    if any(value.startswith("reword:") for value in arguments.values("--fixup")):
        raise Unknown("it has the option --fixup=reword")
    amends = arguments.has("--amend")
    head = uncommitted.base_of(shadow)
    base = (shadow.resolve("HEAD^") or shadow.empty_tree) if amends else head
    pathspecs = arguments.operands
    if pathspecs and arguments.has("-a --all"):
        raise Unknown("git refuses -a with paths")

    tracked = staging.tracked
    untracked = staging.untracked
    source = ["--cached", base]
    if arguments.has("-a --all"):
        tracked = tracked | _matching(shadow, command, ["--modified"], _WHOLE_TREE)
    elif arguments.has("-i --include") and pathspecs:
        _check_named_paths(shadow, command, ["--cached"], pathspecs, untracked)
        tracked = tracked | _matching(shadow, command, ["--modified"], pathspecs)
    elif pathspecs or arguments.has("-o --only"):
        # The named paths go on top of HEAD, and the rest of the index is left out.
        known = ["--cached", f"--with-tree={head}"]
        _check_named_paths(shadow, command, known, pathspecs, untracked)
        tracked = _matching(shadow, command, known, pathspecs)
        untracked = untracked & _matching(shadow, command, ["--others"], pathspecs)
        source = [base, head]

    files = _combined(shadow, source, base, tracked, untracked)
    is_merge = os.path.exists(f"{shadow.tree.git_folder}/MERGE_HEAD")
    return Commit(files, amends, is_made=bool(files) or is_merge or arguments.has("--allow-empty"))


def _combined(
    shadow: Shadow, source: list[str], base: str, tracked: set[str], untracked: set[str]
) -> list[ChangedFile]:
    """What `git diff SOURCE` shows, with the working tree's version of the paths that are given."""
    taken = tracked | untracked
    staged = listing.compare(shadow, *source, "--")
    if any(file.old_path and taken & {file.path, file.old_path} for file in staged):
        staged = listing.compare(shadow, *source, "--", renames=False)
    files = [file for file in staged if file.path not in taken]
    if any(file.note == listing.CONFLICT for file in files):
        raise Unknown("some files still have conflicts")
    if taken:
        changed = [file for file in listing.tracked_since(shadow, base, renames=False) if file.path in taken]
        _check_none_comes_back(shadow, changed)
        files += changed
        files += listing.new_files(shadow, sorted(untracked))
    return sorted(files, key=lambda file: file.path)


def _check_none_comes_back(shadow: Shadow, changed: list[ChangedFile]) -> None:
    """After `git rm --cached`, git calls a file deleted and does not compare it with the one on disk."""
    for file in changed:
        if file.status == "deleted" and os.path.isfile(f"{shadow.tree.root}/{file.path}"):
            raise Unknown("it adds a file that was just taken out of git")


def _matching(shadow: Shadow, command: GitCommand, kinds: list[str], pathspecs: Sequence[str]) -> set[str]:
    if not pathspecs:
        return set()
    output = shadow.list_files(*kinds, "--", *pathspecs, cwd=command.folder)
    if output.is_cut:
        raise Unknown("it takes too many files")
    return set(output.fields)


def _check_matches(shadow: Shadow, command: GitCommand, kinds: list[str], pathspecs: Sequence[str]) -> None:
    """git fails over a path that matches nothing, and may or may not have added the others by then."""
    try:
        _matching(shadow, command, [*kinds, "--error-unmatch"], pathspecs)
    except TooSlow:
        raise
    except GitError:
        raise Unknown(f"git {command.subcommand} names a path that is missing or ignored") from None


def _check_named_paths(
    shadow: Shadow, command: GitCommand, known: list[str], pathspecs: Sequence[str], added: set[str]
) -> None:
    """A commit can name only what git tracks, or what the line has added."""
    _check_matches(shadow, command, [*known, "--others"] if added else known, pathspecs)
    if added and _matching(shadow, command, ["--others"], pathspecs) - added:
        raise Unknown("git commit names files that were not added")
