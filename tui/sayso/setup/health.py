"""Whether an agent's hooks are on, and whether they can work."""

import os
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from sayso.agents.base import Agent, Concern
from sayso.config import config_file
from sayso.core.modes import Mode
from sayso.fileedit import files
from sayso.protocol.snapshot import SessionView, Snapshot
from sayso.storage.accounts import Accounts
from sayso.storage.paths import tilde
from sayso.storage.site import site

INSTALLED = "installed"
READ_ONLY = "read-only"  # and off, as the user has left it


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


def check(
    agent: Agent, snapshot: Snapshot, configured: Mode | None = None, *, cwd: Path | None = None
) -> Health:
    """`configured` is the agent's mode in the config. With `cwd`, the settings of its project count too."""
    if configured is None:
        configured = config_file.read().config.mode(agent.name)
    if Accounts().is_off(agent):
        configured = Mode.OFF
    found = agent.found()
    try:
        mode, concern = _inspect(agent, configured, snapshot, cwd, found=found)
    except files.SettingsError as error:
        mode, concern = Mode.OFF, Concern("unreadable", str(error))
    return Health(
        agent=agent,
        found=found,
        mode=mode,
        file=agent.settings_file(),
        status=concern.status,
        advice=concern.advice,
        last_event=snapshot.last_hook.get(agent.name),
    )


def working_folder() -> Path | None:
    try:
        return Path.cwd()
    except OSError:  # it has been removed
        return None


def _inspect(
    agent: Agent, configured: Mode, snapshot: Snapshot, cwd: Path | None, *, found: bool
) -> tuple[Mode, Concern]:
    installed = agent.inspect(agent.settings_file(), configured, site())
    if installed is None:
        return Mode.OFF, _why_off(agent, configured, found=found)
    if configured is Mode.OFF:
        disable = agent.cli_command("hooks disable")
        advice = (
            f"It is off, but Sayso's entries are still in its file. `{disable}` removes them, or says how. "
            f"`{agent.cli_command('hooks enable')}` turns it on."
        )
        return Mode.OFF, Concern("entries left", advice)
    concern = _disabled(agent, cwd) or installed.concern or _restart_concern(agent, snapshot)
    return configured, concern or Concern(INSTALLED, agent.note())


def _why_off(agent: Agent, configured: Mode, *, found: bool) -> Concern:
    if not found:
        return Concern("not found", "")
    file = agent.settings_file()
    if not files.read_only_cause(file):
        return Concern("off", "")
    cure = f"`{agent.cli_command('hooks enable')}` gives the text to paste."
    if configured is not Mode.OFF and file in Accounts().files(agent):
        return Concern("not pasted", f"{tilde(file)} is read-only, and does not have the hooks yet. {cure}")
    return Concern(READ_ONLY, f"{tilde(file)} is read-only. {cure}")


def _disabled(agent: Agent, cwd: Path | None) -> Concern | None:
    """For a session that starts in this folder, or else in one above it in the same project."""
    concern = agent.hooks_disabled(cwd)
    if concern or cwd is None:
        return concern
    everywhere = agent.hooks_disabled(None)  # which this project has overridden
    for inner, folder in pairwise([cwd, *cwd.parents]):
        if os.path.exists(inner / ".git") or Path.home().is_relative_to(folder):
            break
        concern = agent.hooks_disabled(folder)
        if concern and concern != everywhere:
            return Concern(concern.status, f"For a session that starts in {tilde(folder)}: {concern.advice}")
    return None


def _may_be_of(session: SessionView, account: Agent) -> bool:
    return not session.account or os.path.realpath(session.account) == account.account_id()


def _restart_concern(agent: Agent, snapshot: Snapshot) -> Concern | None:
    if agent.reloads_hooks:
        return None
    written_at = agent.settings_file().stat().st_mtime
    local = [session for session in snapshot.sessions if session.agent == agent.name and not session.host]
    its_own = [session for session in local if _may_be_of(session, agent)]
    older = [session for session in its_own if not session.hooked and 0 < session.started < written_at]
    if not older:
        return None
    sessions = "1 running session" if len(older) == 1 else f"{len(older)} running sessions"
    advice = f"{sessions} started before the hooks were written, and will not use them. {agent.note()}"
    return Concern("needs restart", advice.strip())
