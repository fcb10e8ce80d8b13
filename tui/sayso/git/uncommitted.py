"""All that differs between HEAD and the working tree."""

from sayso.git import listing, patches
from sayso.git.shadow import Shadow
from sayso.protocol.diffs import ChangedFile, FileDiff


def base_of(shadow: Shadow) -> str:
    return shadow.head or shadow.empty_tree


def changes(shadow: Shadow) -> list[ChangedFile]:
    return listing.since(shadow, base_of(shadow))


def diff(shadow: Shadow, path: str) -> FileDiff | None:
    """None unless git lists the file as changed, so an ignored file is never read."""
    change = find(shadow, base_of(shadow), path)
    return patches.since(shadow, base_of(shadow), change) if change else None


def find(shadow: Shadow, base: str, path: str) -> ChangedFile | None:
    """The file's change since a commit, without going through the whole tree where that can be avoided."""
    change = _at(path, listing.since(shadow, base, [path]))
    if change and change.status == "new" and shadow.list_files("--", *listing.literal([path])).data:
        # A tracked file may have been renamed, which shows only when git sees both names.
        return _at(path, listing.tracked_since(shadow, base))
    return change


def _at(path: str, changes: list[ChangedFile]) -> ChangedFile | None:
    return next((change for change in changes if change.path == path), None)
