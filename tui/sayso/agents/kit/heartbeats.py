"""Finding sessions by `sessions/<pid>.json` files, with transcripts under `projects/`."""

import contextlib
import os
import re
import time
from dataclasses import dataclass, replace
from pathlib import Path

from sayso.agents.base import Agent, Presence
from sayso.core import jsonio
from sayso.core.events import Event, Facts, Kind, Process, Report, SessionKey, Source
from sayso.core.jsonio import Json
from sayso.system import jsonl, processes

# Process start times are rounded to the second, and so is the boot time that they count from.
_START_SLACK = 2.0
_SEARCH_EVERY = 5.0
_MOST_SUBAGENTS = 32


@dataclass(slots=True)
class _Known:
    stamp: object
    beat: Json
    report: Report | None
    searched_at: float = 0.0
    idle_at: float = 0.0


class HeartbeatFinder:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._folder = agent.folder()
        self._sessions = self._folder / "sessions"
        self._known: dict[str, _Known] = {}

    def facts(self, beat: Json) -> Facts:
        return Facts(project=jsonio.text(beat, "cwd") or None)

    def pulse(self, beat: Json) -> Event | None:
        return None

    def is_current(self, beat: Json) -> bool:
        return True

    def dated(self, beat: Json, before: Json, written: float) -> Json:
        """For an agent whose file does not say when it changed: `beat` with an `updatedAt`."""
        return beat

    def projects(self) -> Path:
        return self._folder / "projects"

    def transcript_name(self, session_id: str) -> str:
        """Its path inside a project's folder."""
        return f"{session_id}.jsonl"

    def find(self) -> list[Presence]:
        known = {}
        # Key files share the folder, and must not be read.
        for file in jsonl.entries(self._sessions):
            if re.fullmatch(r"\d+\.json", file.name) and (read := self._read(file)):
                known[file.name] = read
        self._known = known
        return [presence for each in known.values() if (presence := self._presence(each))]

    def _read(self, file: os.DirEntry[str]) -> _Known | None:
        old, stamp = self._known.get(file.name), jsonl.stamp(file.path)
        if old and old.stamp == stamp:
            return old
        written = jsonl.read_object(file.path)
        if written is None or stamp is None:
            return old  # it is rewritten in place, so this may be half of it
        beat = self.dated(written, old.beat if old else {}, stamp[2] / 1e9)
        new = _Known(stamp, beat, self._report(int(file.name.removesuffix(".json")), beat))
        if old and old.report and new.report and old.report.key == new.report.key:
            new.report.facts.transcript, new.idle_at = old.report.facts.transcript, old.idle_at
        return new

    def _report(self, pid: int, beat: Json) -> Report | None:
        session_id, process = jsonio.text(beat, "sessionId"), processes.identify(pid)
        if not session_id or process is None or not self._wrote(process, beat):
            return None
        at = max(jsonio.number(beat, "updatedAt"), jsonio.number(beat, "startedAt")) / 1000
        pulse = self.pulse(beat)
        facts = replace(self.facts(beat), process=process)
        key = SessionKey(self._agent.name, session_id)
        return Report(key, at, Source.HEARTBEAT, facts, [pulse] if pulse else [], sole=True)

    @staticmethod
    def _wrote(process: Process, beat: Json) -> bool:
        """Whether the file is this process's, and not left by an earlier one with its pid."""
        claimed = jsonio.text(beat, "procStart").rpartition(":")[2]  # a boot id may come first
        ticks = processes.start_ticks(process.pid)
        if claimed.isdigit() and ticks:
            return claimed == ticks
        written = max(jsonio.number(beat, key) for key in ("startedAt", "updatedAt", "lastHeartbeat"))
        return process.started <= written / 1000 + _START_SLACK

    def _presence(self, known: _Known) -> Presence | None:
        report = known.report
        if report is None or report.facts.process is None or not self.is_current(known.beat):
            return None
        if not processes.is_alive(report.facts.process):
            known.report = None
            return None
        if report.facts.transcript is None and (transcript := self._transcript(known, report)):
            report = known.report = replace(report, facts=replace(report.facts, transcript=transcript))
        if any(event.kind is Kind.HEARTBEAT_IDLE for event in report.events):
            known.idle_at = report.events[0].at
            return Presence(report)
        return Presence(report, self._children(report, known.idle_at))

    def _transcript(self, known: _Known, report: Report) -> str | None:
        projects, name = self.projects(), self.transcript_name(report.key.id)
        folders = [re.sub(r"[^A-Za-z0-9]", "-", report.facts.project or "")]
        # Agents differ in how they spell a folder's name, so look in each now and then.
        if time.monotonic() - known.searched_at > _SEARCH_EVERY:
            known.searched_at = time.monotonic()
            folders += [folder.name for folder in jsonl.entries(projects)]
        folders.insert(1, folders[0].lstrip("-"))
        paths = (f"{projects}/{folder}/{name}" for folder in folders)
        return next((path for path in paths if os.path.isfile(path)), None)

    def subagent_folder(self, transcript: Path) -> Path:
        return transcript.with_suffix("") / "subagents"

    def _children(self, report: Report, idle_at: float) -> dict[str, str]:
        if report.facts.transcript is None or report.facts.process is None:
            return {}
        floor, recent = max(idle_at, report.facts.process.started), []
        for file in jsonl.entries(self.subagent_folder(Path(report.facts.transcript))):
            with contextlib.suppress(OSError):
                if file.name.endswith(".jsonl") and (written := file.stat().st_mtime) >= floor:
                    recent.append(
                        (written, file.name.removeprefix("agent-").removesuffix(".jsonl"), file.path)
                    )
        return {name: path for _, name, path in sorted(recent)[-_MOST_SUBAGENTS:]}
