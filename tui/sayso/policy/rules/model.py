"""A rule, and the facts of a call that rules are matched against."""

from dataclasses import dataclass
from typing import Literal

from sayso.policy.paths import folded, is_within

Effect = Literal["allow", "deny"]
Match = Literal["command", "prefix", "tool", "path"]

_DESCRIPTIONS = {
    "command": 'the command "{}"',
    "prefix": 'commands that start with "{}"',
    "tool": 'every use of the tool "{}"',
    "path": 'file tools on "{}"',
}


@dataclass(frozen=True)
class Rule:
    """A saved answer for the calls that match a pattern."""

    id: str
    effect: Effect
    match: Match
    pattern: str
    # Each of these narrows the rule. None sets no limit.
    project: str | None = None
    session: str | None = None
    expires: float | None = None

    def describe(self) -> str:
        return f"{self.effect} {_DESCRIPTIONS[self.match].format(self.pattern)}"

    def is_active(self, session: str, now: float) -> bool:
        if self.session not in (None, session):
            return False
        return self.expires is None or now < self.expires

    def applies_in(self, folder: str | None) -> bool:
        """None stands for a folder that is only known at run time, which is in no project."""
        if self.project is None:
            return True
        if folder is None:
            return False
        if self.effect == "deny":
            return is_within(folded(folder), folded(self.project))
        return is_within(folder, self.project)


@dataclass(frozen=True)
class Query:
    """What rules need to know about one call."""

    tool: str
    session: str
    cwd: str
    command: str | None  # None unless the tool is a shell.
    paths: tuple[str, ...]
    risky: bool
    may_allow: bool  # False for requests that allow rules must never answer.
