"""Whether an agent's hooks are on, and whether they can work."""

from dataclasses import dataclass
from pathlib import Path

from sayso.agents.base import Agent, Concern
from sayso.config import config_file
from sayso.core.modes import Mode
from sayso.fileedit import files
from sayso.protocol.snapshot import Snapshot
from sayso.storage.site import site

INSTALLED = "installed"


@dataclass(frozen=True, slots=True)
class Health:
    """The state of one agent's hooks, with advice if something is wrong or worth knowing."""

    agent: Agent
    found: bool
    mode: Mode
    file: Path
    status: str
    advice: str
    last_event: float | None


def check(agent: Agent, snapshot: Snapshot, configured: Mode | None = None) -> Health:
    """`configured` is the agent's mode in the config, from a caller that has read it already."""
    if configured is None:
        configured = config_file.read().config.mode(agent.name)
    found = agent.found()
    mode, concern = _inspect(agent, configured, snapshot, found=found)
    return Health(
        agent=agent,
        found=found,
        mode=mode,
        file=agent.settings_file(),
        status=concern.status,
        advice=concern.advice,
        last_event=snapshot.last_hook.get(agent.name),
    )


def _inspect(agent: Agent, configured: Mode, snapshot: Snapshot, *, found: bool) -> tuple[Mode, Concern]:
    try:
        installed = agent.inspect(agent.settings_file(), configured, site())
    except files.SettingsError as error:
        return Mode.OFF, Concern("unreadable", str(error))
    if installed is None:
        return Mode.OFF, Concern("off" if found else "not found", "")
    concern = installed.concern or _restart_concern(agent, snapshot)
    return configured, concern or Concern(INSTALLED, agent.note())


def _restart_concern(agent: Agent, snapshot: Snapshot) -> Concern | None:
    if agent.reloads_hooks:
        return None
    written_at = agent.settings_file().stat().st_mtime
    local = [session for session in snapshot.sessions if session.agent == agent.name and not session.host]
    older = [session for session in local if not session.hooked and 0 < session.started < written_at]
    if not older:
        return None
    sessions = "1 running session" if len(older) == 1 else f"{len(older)} running sessions"
    advice = f"{sessions} started before the hooks were written, and will not use them. {agent.note()}"
    return Concern("needs restart", advice.strip())
