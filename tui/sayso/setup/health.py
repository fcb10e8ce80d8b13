"""Whether an agent's hooks are on, and whether they can work."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from sayso.agents.base import Agent, Concern
from sayso.config import config_file
from sayso.core.modes import Mode
from sayso.fileedit import files
from sayso.protocol.snapshot import Snapshot
from sayso.setup import launcher
from sayso.storage.toml_file import TomlError

INSTALLED = "installed"


@dataclass(frozen=True, slots=True)
class Health:
    agent: Agent
    found: bool
    mode: Mode
    file: Path
    status: str
    advice: str
    last_event: float | None


def check(agent: Agent, snapshot: Snapshot) -> Health:
    path, found, mode = agent.settings_file(), agent.found(), Mode.OFF
    try:
        installed = agent.inspect(path, configured := _configured_mode(agent), launcher.site())
    except files.SettingsError as error:
        concern = Concern("unreadable", str(error))
    else:
        if installed:
            mode = configured
            concern = (
                installed.concern or _not_loaded(agent, path, snapshot) or Concern(INSTALLED, agent.note())
            )
        else:
            concern = Concern("off" if found else "not found", "")
    return Health(
        agent, found, mode, path, concern.status, concern.advice, snapshot.last_hook.get(agent.name)
    )


def _configured_mode(agent: Agent) -> Mode:
    with contextlib.suppress(TomlError):
        return config_file.load().mode(agent.name)
    return agent.default_mode


def _not_loaded(agent: Agent, path: Path, snapshot: Snapshot) -> Concern | None:
    if agent.reloads_hooks:
        return None
    written = path.stat().st_mtime
    sessions = [row for row in snapshot.sessions if row.agent == agent.name and not row.host]
    count = sum(not row.hooked and 0 < row.started < written for row in sessions)
    if count == 0:
        return None
    which = "1 running session" if count == 1 else f"{count} running sessions"
    advice = f"{which} started before the hooks were written, and will not use them. {agent.note()}"
    return Concern("needs restart", advice.strip())
