"""All that differs between HEAD and the working tree."""

from typing import NamedTuple

from sayso.git import listing, names, patches
from sayso.git.shadow import Shadow
from sayso.protocol.diffs import ChangedFile, FileDiff
from sayso.system import git


class Totals(NamedTuple):
    """What a row shows of a working tree."""

    root: str
    branch: str
    files: int = 0
    added: int = 0
    removed: int = 0
    problem: str = ""


def base_of(shadow: Shadow) -> str:
    return shadow.head or shadow.empty_tree


def changes(shadow: Shadow) -> list[ChangedFile]:
    return listing.since(shadow, base_of(shadow))


def count(shadow: Shadow) -> Totals:
    return totals_of(shadow, changes(shadow))


def totals_of(shadow: Shadow, found: list[ChangedFile]) -> Totals:
    root = shadow.tree.root
    return Totals(
        root,
        branch=git.branch(root) or names.to_text(shadow.branch) or shadow.head[: git.SHORT_HASH_LENGTH],
        files=len(found),
        added=sum(change.added for change in found),
        removed=sum(change.removed for change in found),
    )


def diff(shadow: Shadow, path: str) -> FileDiff | None:
    """None unless git lists the file as changed, so an ignored file is never read."""
    change = find(shadow, base_of(shadow), path)
    return patches.since(shadow, base_of(shadow), change) if change else None


def find(shadow: Shadow, base: str, path: str) -> ChangedFile | None:
    """The file's change since a commit, without going through the whole tree where that can be avoided."""
    change = _at(path, listing.since(shadow, base, [path]))
    if change and change.status == "new" and path in shadow.list_files("--", *listing.literal([path])).fields:
        # A tracked file may have been renamed, which shows only when git sees both names.
        return _at(path, listing.tracked_since(shadow, base))
    return change


def _at(path: str, changes: list[ChangedFile]) -> ChangedFile | None:
    return next((change for change in changes if change.path == path), None)
