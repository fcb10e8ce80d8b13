"""The commands that are found in a shell line, and their words."""

from __future__ import annotations

import posixpath
from dataclasses import dataclass

from sayso.policy.shell.options import program_name

Argv = tuple[str, ...]

# Stands before each part of a word whose value is only known at run time. No real word holds a NUL.
UNKNOWN = "\0"
MAX_PATH_LENGTH = 1024


@dataclass(frozen=True)
class ShellCommand:
    """One simple command, with its folder, redirections and input."""

    argv: Argv  # Empty for a bare redirection.
    cwd: str | None  # None after a `cd` to a folder that is only known at run time.
    reads: tuple[str, ...] = ()  # Files that its input is redirected from.
    writes: tuple[str, ...] = ()  # Files that its output is redirected to.
    stdin: str = ""  # Input that is written in the line itself.
    code_from: frozenset[str] = frozenset()  # The programs whose output this command runs as code.
    parent: ShellCommand | None = None  # The wrapper that starts it.

    @property
    def name(self) -> str:
        return program_name(self.argv[0]) if self.argv else ""


@dataclass(frozen=True)
class Script:
    """The commands that a line may run."""

    commands: tuple[ShellCommand, ...]
    complete: bool  # False if the line was too long or too deep, so that there may be more.


def unmarked(word: str) -> str:
    """The word without its UNKNOWN marks."""
    return word.replace(UNKNOWN, "")


def absolute_path(word: str, cwd: str | None) -> str | None:
    """The path that a word names, with any `..` left in, or None if it is only known at run time."""
    if not word or word.startswith(UNKNOWN) or len(word) > MAX_PATH_LENGTH:
        return None
    if word.startswith("/"):
        return "/" + unmarked(word).lstrip("/")
    if not cwd:
        return None
    return posixpath.join(cwd, unmarked(word))
