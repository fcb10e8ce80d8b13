"""What Sayso can add to an agent besides hooks. Each add-on has a switch of its own."""

from dataclasses import dataclass
from pathlib import Path

from sayso.agents.base import Agent, Installed, Site
from sayso.fileedit.files import Change


class Part:
    """What an add-on keeps in one file. `plan` and `inspect` raise SettingsError."""

    name: str  # under which its files are remembered
    # Whether the agent rewrites the file all the time, for reasons of its own.
    is_busy = False

    def __init__(self, agent: Agent) -> None:
        self.agent = agent

    def path(self) -> Path:
        raise NotImplementedError

    def plan(self, path: Path, on: bool, site: Site) -> Change:
        raise NotImplementedError

    def inspect(self, path: Path, site: Site) -> Installed | None:
        raise NotImplementedError


@dataclass(frozen=True, slots=True)
class Addon:
    name: str
    parts: tuple[Part, ...]
    note: str = ""  # what to know once it is on

    @property
    def agent(self) -> Agent:
        return self.parts[0].agent
