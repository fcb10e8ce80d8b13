"""Which running sessions have a setting or an option that keeps Sayso's hooks from running."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from sayso.agents import AGENTS
from sayso.core.events import Facts, Process, Report, SessionKey, Source
from sayso.core.modes import Mode
from sayso.fileedit.files import SettingsError
from sayso.storage.site import site
from sayso.system import processes

# A look reads several files, so it is rare unless someone may be waiting to see their cure work.
_RECHECK_AFTER = 60.0
_RECHECK_PROBLEM_AFTER = 5.0


class _Start(NamedTuple):
    """Where and how a session was started."""

    agent: str
    account: str | None
    project: str
    process: Process | None


class DisabledHooks:
    """Looks at each session when it appears, and now and then afterwards."""

    def __init__(self) -> None:
        self._problems: dict[_Start, str] = {}
        self._checked_at = 0.0

    def changes(self, sessions: Mapping[SessionKey, Facts]) -> list[Report]:
        interval = _RECHECK_PROBLEM_AFTER if any(self._problems.values()) else _RECHECK_AFTER
        if time.monotonic() >= self._checked_at + interval:
            self._checked_at = time.monotonic()
            self._problems = {}
        reports = []
        for key, facts in sessions.items():
            project = facts.project or facts.cwd
            if not project or key.agent not in AGENTS:
                continue
            start = _Start(key.agent, facts.account, project, facts.process)
            if start not in self._problems:
                self._problems[start] = _problem(start)
            problem = self._problems[start]
            if problem != (facts.hooks_problem or ""):
                reports.append(Report(key, time.time(), Source.TRANSCRIPT, Facts(hooks_problem=problem)))
        return reports


def _problem(start: _Start) -> str:
    agent = AGENTS[start.agent]
    account = agent.at(Path(start.account)) if start.account else agent
    arguments = processes.arguments(start.process.pid) if start.process else []
    try:
        concern = account.hooks_disabled(Path(start.project), arguments)
        # It matters only to someone who has turned the hooks on.
        if concern and account.inspect(account.settings_file(), Mode.WATCH, site()):
            return concern.advice
    except (SettingsError, OSError, ValueError):  # a hook's payload can name any path
        pass
    return ""
