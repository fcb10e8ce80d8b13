"""Finds sessions by their heartbeats: the `sessions/<pid>.json` files that an agent keeps up to date."""

import contextlib
import os
import re
import time
from dataclasses import dataclass, replace
from pathlib import Path

from sayso.agents.base import Agent, Presence
from sayso.core.events import Event, Facts, Kind, Process, Report, SessionKey, Source
from sayso.core.jsonio import Json, number, text
from sayso.system import jsonl, processes

# Key files share the folder, and must not be read.
_HEARTBEAT_NAME = re.compile(r"\d+\.json")
_SEARCH_INTERVAL = 5.0
_MAX_SUBAGENTS = 32


@dataclass(slots=True)
class _HeartbeatFile:
    """What was last read from one heartbeat file."""

    stamp: jsonl.FileStamp
    heartbeat: Json
    report: Report | None  # None if no live process wrote it
    searched_at: float = 0.0  # when every project's folder was last searched for its transcript
    idle_at: float = 0.0  # when the session was last seen to be idle


class HeartbeatFinder:
    """A finder for an agent with heartbeats, and transcripts under `projects/`.

    Subclasses override the public methods other than `find`. Times in a heartbeat are in milliseconds.
    """

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._folder = agent.folder()
        self._heartbeat_folder = self._folder / "sessions"
        self._files: dict[str, _HeartbeatFile] = {}

    def facts(self, heartbeat: Json) -> Facts:
        return Facts(project=text(heartbeat, "cwd") or None)

    def status_event(self, heartbeat: Json) -> Event | None:
        """The session's status, if the heartbeat has one."""
        return None

    def is_current(self, heartbeat: Json) -> bool:
        """Whether the heartbeat counts, given that its process is alive."""
        return True

    def add_times(self, heartbeat: Json, previous: Json, modified_at: float) -> Json:
        """The heartbeat with an `updatedAt`, for an agent that writes none."""
        return heartbeat

    def projects_folder(self) -> Path:
        return self._folder / "projects"

    def transcript_name(self, session_id: str) -> str:
        """The transcript's path inside a project's folder."""
        return f"{session_id}.jsonl"

    def subagent_folder(self, transcript: Path) -> Path:
        return transcript.with_suffix("") / "subagents"

    def find(self) -> list[Presence]:
        files = {}
        for entry in jsonl.entries(self._heartbeat_folder):
            if not _HEARTBEAT_NAME.fullmatch(entry.name):
                continue
            if file := self._read(entry):
                files[entry.name] = file
        self._files = files
        presences = (self._presence(file) for file in files.values())
        return [presence for presence in presences if presence]

    def _read(self, entry: os.DirEntry[str]) -> _HeartbeatFile | None:
        old = self._files.get(entry.name)
        stamp = jsonl.stamp(entry.path)
        if old and old.stamp == stamp:
            return old
        content = jsonl.read_object(entry.path)
        if content is None or stamp is None:
            return old  # the file is rewritten in place, so it may be half written

        heartbeat = self.add_times(content, old.heartbeat if old else {}, stamp.modified_at)
        report = self._report(int(entry.name.removesuffix(".json")), heartbeat)
        new = _HeartbeatFile(stamp, heartbeat, report)
        if report and old and old.report and old.report.key == report.key:
            report.facts.transcript = old.report.facts.transcript
            new.idle_at = old.idle_at
        return new

    def _report(self, pid: int, heartbeat: Json) -> Report | None:
        session_id = text(heartbeat, "sessionId")
        process = processes.identify(pid)
        if not session_id or process is None or not _was_written_by(process, heartbeat):
            return None
        status = self.status_event(heartbeat)
        return Report(
            key=SessionKey(self._agent.name, session_id),
            at=_latest_time(heartbeat, "updatedAt", "startedAt"),
            source=Source.HEARTBEAT,
            facts=replace(self.facts(heartbeat), process=process),
            events=[status] if status else [],
            sole=True,
        )

    def _presence(self, file: _HeartbeatFile) -> Presence | None:
        report = file.report
        if report is None or report.facts.process is None or not self.is_current(file.heartbeat):
            return None
        if not processes.is_alive(report.facts.process):
            file.report = None
            return None
        if report.facts.transcript is None:
            transcript = self._find_transcript(file, report)
            if transcript:
                report = replace(report, facts=replace(report.facts, transcript=transcript))
                file.report = report
        for event in report.events:
            if event.kind is Kind.HEARTBEAT_IDLE:
                file.idle_at = event.at
                return Presence(report)
        return Presence(report, self._subagent_transcripts(report, file.idle_at))

    def _find_transcript(self, file: _HeartbeatFile, report: Report) -> str | None:
        projects = self.projects_folder()
        usual_folder = re.sub(r"[^A-Za-z0-9]", "-", report.facts.project or "")
        folders = [usual_folder, usual_folder.lstrip("-")]
        # Agents differ in how they name a project's folder, so now and then all are searched.
        if time.monotonic() - file.searched_at > _SEARCH_INTERVAL:
            file.searched_at = time.monotonic()
            folders += [entry.name for entry in jsonl.entries(projects)]
        name = self.transcript_name(report.key.id)
        for folder in folders:
            path = f"{projects}/{folder}/{name}"
            if os.path.isfile(path):
                return path
        return None

    def _subagent_transcripts(self, report: Report, idle_at: float) -> dict[str, str]:
        """By subagent id, the newest transcripts that were written since the session was last idle."""
        if report.facts.transcript is None or report.facts.process is None:
            return {}
        since = max(idle_at, report.facts.process.started)
        recent = []
        for entry in jsonl.entries(self.subagent_folder(Path(report.facts.transcript))):
            if not entry.name.endswith(".jsonl"):
                continue
            with contextlib.suppress(OSError):
                modified_at = entry.stat().st_mtime
                if modified_at >= since:
                    subagent = entry.name.removeprefix("agent-").removesuffix(".jsonl")
                    recent.append((modified_at, subagent, entry.path))
        newest = sorted(recent)[-_MAX_SUBAGENTS:]
        return {subagent: path for _, subagent, path in newest}


def _latest_time(heartbeat: Json, *keys: str) -> float:
    """The latest of these fields, in seconds."""
    return max(number(heartbeat, key) for key in keys) / 1000


def _was_written_by(process: Process, heartbeat: Json) -> bool:
    """Whether the heartbeat is this process's, and was not left by an earlier one with the same pid."""
    _, _, recorded_ticks = text(heartbeat, "procStart").rpartition(":")  # a boot id may come first
    actual_ticks = processes.start_ticks(process.pid)
    if recorded_ticks.isdigit() and actual_ticks:
        return recorded_ticks == actual_ticks
    written_at = _latest_time(heartbeat, "startedAt", "updatedAt", "lastHeartbeat")
    return process.started <= written_at + processes.START_TIME_SLACK
