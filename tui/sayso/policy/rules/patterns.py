"""What the pattern of a rule means."""

import posixpath
from fnmatch import fnmatchcase
from functools import lru_cache

from sayso.policy.shell.model import Argv
from sayso.policy.shell.strict import split_line
from sayso.policy.shell.wrappers import ASSIGNMENT

_CACHED_PATTERNS = 8192


@lru_cache(_CACHED_PATTERNS)
def pattern_words(pattern: str) -> Argv | None:
    """The words of a pattern that is one command, with no assignment before it. Otherwise None."""
    commands = split_line(pattern)
    if commands is None or len(commands) != 1:
        return None
    words = commands[0]
    if ASSIGNMENT.match(words[0]):
        return None
    return words


def path_matches(pattern: str, path: str) -> bool:
    """Whether the pattern names the path or a folder above it. Brackets are literal, as in `[id].tsx`."""
    if not path.startswith("/"):
        return False
    parts = posixpath.normpath(path).split("/")
    # Each index in `parts` at which the rest of the pattern may go on. Index 0 is the empty root.
    positions = {1}
    for glob in pattern.split("/"):
        if glob == "**":
            positions = set(range(min(positions), len(parts) + 1))
        elif glob not in ("", "."):
            escaped = glob.replace("[", "[[]")
            positions = {i + 1 for i in positions if i < len(parts) and fnmatchcase(parts[i], escaped)}
        if not positions:
            return False
    return True
