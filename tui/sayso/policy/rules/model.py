"""A rule, and the facts of a call that rules are matched against."""

from dataclasses import dataclass, replace
from typing import Literal

from sayso.policy.paths import folded, is_within
from sayso.policy.repository import Repository
from sayso.policy.rules.line import Line

Effect = Literal["allow", "deny"]
Match = Literal["command", "prefix", "tool", "path", "action", "set"]
Sandbox = Literal["stay", "leave"]

_DESCRIPTIONS = {
    "command": 'the command "{}"',
    "prefix": 'commands that start with "{}"',
    "tool": 'every use of the tool "{}"',
    "path": 'file tools on "{}"',
    "action": '"{}" with ordinary arguments',
}
SETS = {
    "read": "reading inside the project",
    "github": "viewing the project on GitHub",
    "temp": "reading temporary files",
    "temp-changes": "making and removing temporary files",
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
    worktrees: bool = False  # `project` is a repository, and its other worktrees count too
    # Whether it covers a request to leave the sandbox. None in `rules.toml`, which cannot say.
    sandbox: Sandbox | None = None
    visits: str | None = None  # it is for commands that a line runs after a `cd` to this other repository

    @property
    def subject(self) -> str:
        if self.match == "set" and self.visits:
            return SETS[self.pattern].replace("the project", "that repository")
        if self.match == "set":
            return SETS[self.pattern]
        return _DESCRIPTIONS[self.match].format(self.pattern)

    def describe(self) -> str:
        if self.sandbox == "leave":
            return f"{self.effect} {self.subject}, also outside the sandbox"
        return f"{self.effect} {self.subject}"

    def is_active(self, session: str, now: float) -> bool:
        if self.session not in (None, session):
            return False
        return self.expires is None or now < self.expires

    def applies_in(self, folder: str | None, repository: Repository | None = None) -> bool:
        """None stands for a folder that is only known at run time, which is in no project."""
        if self.project is None:
            return True
        if folder is None:
            return False
        folders: tuple[str, ...] = (self.project,)
        if self.worktrees and repository and repository.root == self.project:
            folders = repository.trees
        if self.effect == "deny":
            return any(is_within(folded(folder), folded(each)) for each in folders)
        return any(is_within(folder, each) for each in folders)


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
    leaves_sandbox: bool = False
    # Its agent asks about little else, so the rules in `rules.toml` have always covered that.
    leaving_is_usual: bool = False
    project: str = ""  # the folder that a new rule is for. By default it is `cwd`
    repository: Repository | None = None
    line: Line | None = None  # the command, read with the disk at hand
    can_read_project: bool = True  # False in a home folder, which holds too much

    def inside_sandbox(self) -> "Query":
        return replace(self, leaves_sandbox=False)
