"""Claude Code's heartbeat. It is written only when it changes, so an old one is not stale."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

from sayso.agents.base import Agent, Presence
from sayso.agents.claude import hosting
from sayso.agents.claude.attachments import Attachments
from sayso.agents.kit.heartbeats import HeartbeatFinder
from sayso.core.events import Event, Facts, Kind, Process, Report, Source
from sayso.core.jsonio import Json, number, text
from sayso.system import namespaces, processes

_KINDS_BY_STATUS = {
    "busy": Kind.HEARTBEAT_BUSY,
    "waiting": Kind.HEARTBEAT_WAITING,
    "shell": Kind.HEARTBEAT_BACKGROUND,
    "idle": Kind.HEARTBEAT_IDLE,
}
_JOB_ID = re.compile(r"[0-9a-f]+")
_WORKTREES = "/.claude/worktrees/"


class ClaudeFinder(HeartbeatFinder):
    """Finds sessions by Claude Code's heartbeats, which also give a status, a title and a pane."""

    def __init__(self, agent: Agent) -> None:
        super().__init__(agent)
        self._attachments = Attachments(self._folder)

    def facts(self, heartbeat: Json) -> Facts:
        facts = super().facts(heartbeat)
        name = text(heartbeat, "name")
        if text(heartbeat, "nameSource") != "derived" and name != text(heartbeat, "jobId"):
            facts.title = name or None
        tmux_target = text(heartbeat, "tmux")  # ends in the pane's id, such as %3
        is_in_own_pane = text(heartbeat, "entrypoint") in ("", "cli") and not hosting.is_worker(heartbeat)
        if "%" in tmux_target and is_in_own_pane:
            facts.pane = tmux_target[tmux_target.rindex("%") :]
        return facts

    def origin(self, folder: str) -> str:
        return outside_worktree(folder)

    def is_session(self, heartbeat: Json) -> bool:
        return hosting.is_session(heartbeat)

    def status_event(self, heartbeat: Json) -> Event | None:
        kind = _KINDS_BY_STATUS.get(text(heartbeat, "status"))
        if kind is None:
            return None
        waiting_for = text(heartbeat, "waitingFor")
        if kind is Kind.HEARTBEAT_WAITING and waiting_for == "dialog open":
            kind = Kind.HEARTBEAT_DIALOG
        at_ms = number(heartbeat, "statusUpdatedAt") or number(heartbeat, "updatedAt")
        return Event(kind, at_ms / 1000, Source.HEARTBEAT, label=waiting_for)

    def report(self, process: Process, heartbeat: Json) -> Report | None:
        report = super().report(process, heartbeat)
        if report is None:
            return None
        if hosting.is_worker(heartbeat):
            report.facts.attach_command = self._attach_command(process, text(heartbeat, "jobId"))
        elif hosting.is_run_by_program(process):
            report.facts.input_obstacle = "another program runs it, so send the message there"
        else:
            report.facts.input_obstacle = ""
        return report

    def find(self) -> list[Presence]:
        presences = super().find()
        heartbeats = self.live_heartbeats()
        jobs = {
            process: text(heartbeat, "jobId")
            for process, heartbeat in heartbeats.items()
            if hosting.is_worker(heartbeat) and processes.is_alive(process)
        }
        if not jobs:
            return presences
        self._attachments.update({job: heartbeats[process] for process, job in jobs.items()})
        for index, presence in enumerate(presences):
            worker = presence.report.facts.process
            if worker and worker in jobs:
                facts = self._with_client(presence.report.facts, jobs[worker], heartbeats)
                presences[index] = replace(presence, report=replace(presence.report, facts=facts))
        return presences

    def _with_client(self, facts: Facts, job: str, heartbeats: dict[Process, Json]) -> Facts:
        if client := self._attachments.client_of(job):
            return replace(facts, client_process=client, input_obstacle="")
        for process, heartbeat in heartbeats.items():
            is_parked = text(heartbeat, "parkedJobId") == job and processes.is_alive(process)
            if is_parked and not self._attachments.is_attached(process):
                # What is typed there would start a new session.
                obstacle = "its pane shows the agents view, so open the session there first"
                return replace(facts, client_process=process, input_obstacle=obstacle)
        # The worker stands in for its client, since None would leave the last one in place.
        obstacle = "no pane is known to show it, so go to it first"
        return replace(facts, client_process=facts.process, input_obstacle=obstacle)

    def _attach_command(self, worker: Process, job: str) -> tuple[str, ...]:
        # A sandbox's daemon is out of reach, and nothing that it wrote is run outside it.
        if namespaces.is_foreign(worker.pid) or not _JOB_ID.fullmatch(job):
            return ()
        agent = self._agent
        # A new window has the tmux server's environment, which may select another account.
        account = ["-u", agent.folder_variable]
        if self._folder != Path.home() / agent.folder_name:
            account = [f"{agent.folder_variable}={self._folder}"]
        return ("env", *account, shutil.which(agent.command) or agent.command, "attach", job)


def outside_worktree(folder: str) -> str:
    """The project's folder, if this is one of the worktrees that Claude Code makes in it."""
    return folder.partition(_WORKTREES)[0]
