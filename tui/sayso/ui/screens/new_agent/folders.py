"""The folders to offer for what has been typed."""

import os
from collections.abc import Sequence

from sayso.storage.paths import tilde
from sayso.system import jsonl

_MAX_COMPLETIONS = 200


def offered(typed: str, recent: Sequence[str]) -> list[str]:
    """For a path, the folders that complete it. For anything else, the recent ones that contain it."""
    if typed.startswith(("/", "~", ".")):
        return _completions(typed)
    matches = [folder for folder in recent if typed.casefold() in tilde(folder).casefold()]
    # A repository's name is also in the names of its worktrees.
    return sorted(matches, key=lambda folder: os.path.basename(folder) != typed)


def _completions(typed: str) -> list[str]:
    """The folder itself comes first, if there is one."""
    try:
        path = os.path.expanduser(typed)
        whole = os.path.abspath(path)
    except (OSError, ValueError):  # the current folder has been deleted, or no user can have that name
        return []
    parent, prefix = os.path.split(path)
    found = [whole] if os.path.isdir(whole) else []
    names = [entry.name for entry in jsonl.entries(parent) if _completes(entry, prefix)]
    found += [os.path.abspath(os.path.join(parent, name)) for name in sorted(names)[:_MAX_COMPLETIONS]]
    return list(dict.fromkeys(found))


def _completes(entry: os.DirEntry[str], prefix: str) -> bool:
    is_hidden = entry.name.startswith(".") and not prefix
    return entry.name.startswith(prefix) and not is_hidden and os.path.isdir(entry)
