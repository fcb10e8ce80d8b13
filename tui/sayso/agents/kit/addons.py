"""Add-ons: what Sayso can add to an agent besides hooks. Each is turned on and off by itself."""

import copy
from dataclasses import dataclass, replace
from pathlib import Path

from sayso.agents.base import Agent, Installed, Site
from sayso.fileedit.files import Change


class AddonPart:
    """What an add-on keeps in one file."""

    name: str  # the key under which the files that it was written to are recorded
    is_busy = False  # the agent rewrites the file all the time

    def __init__(self, agent: Agent) -> None:
        self.agent = agent

    def path(self) -> Path:
        raise NotImplementedError

    def plan(self, path: Path, on: bool, site: Site) -> Change:
        """The change that turns this part on or off. Writes nothing. Raises SettingsError."""
        raise NotImplementedError

    def inspect(self, path: Path, site: Site) -> Installed | None:
        """None if this part is not in the file. Raises SettingsError."""
        raise NotImplementedError


@dataclass(frozen=True, slots=True)
class Addon:
    """One add-on for one agent."""

    name: str
    parts: tuple[AddonPart, ...]
    note: str = ""  # shown once it is on

    @property
    def agent(self) -> Agent:
        return self.parts[0].agent

    def of_account(self, account: Agent) -> "Addon":
        parts = tuple(map(copy.copy, self.parts))
        for part in parts:
            part.agent = account
        return replace(self, parts=parts)
