"""Which terminal shows which of the daemon's workers.

Claude Code records that a process is attached, and that a worker is watched, but not which goes with which.
"""

import contextlib
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from sayso.agents.claude import hosting
from sayso.agents.kit.heartbeat_writers import writer
from sayso.core.events import Process
from sayso.core.jsonio import Json, number, text
from sayso.system import jsonl, processes
from sayso.tmux.panes import pane_of
from sayso.tmux.server import TmuxError

# A pane's title follows an attachment within this time.
_TITLE_LAG = 5.0


class _Attachment(NamedTuple):
    """One visit of a client process to one worker. They sort by age."""

    at: float
    id: str
    client: Process
    target: str  # the job's id or a part of its name, if the command line gives it


class Attachments:
    """Pairs client processes with workers, and remembers each pair while it lasts."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._by_file: dict[str, _Attachment | None] = {}
        self._jobs: dict[_Attachment, str] = {}
        self._state: object = None
        self._changed_at = 0.0

    def update(self, workers: Mapping[str, Json]) -> None:
        """Takes the workers' heartbeats, by job."""
        watched = {job: text(beat, "name") for job, beat in workers.items() if not beat.get("unwatched")}
        attachments = self._read()
        has_changed = self._state != (watched, attachments)
        if has_changed:
            self._state = (watched, attachments)
            self._changed_at = time.monotonic()
        self._jobs = {
            known: job for known, job in self._jobs.items() if known in attachments and job in watched
        }
        has_unknown_watcher = len(watched.keys() - self._jobs.values()) > len(attachments) - len(self._jobs)
        if has_changed and has_unknown_watcher:
            self._jobs = {}  # a pair that was found by elimination may be wrong

        for attachment in attachments:
            if attachment.target and attachment not in self._jobs:
                self._pair(attachment, _named_by(attachment.target, watched))
        self._pair_the_last(attachments, watched)
        if time.monotonic() - self._changed_at < _TITLE_LAG:
            for attachment in attachments:
                if attachment not in self._jobs:
                    self._pair(attachment, self._titled(attachment.client, watched))
            self._pair_the_last(attachments, watched)

    def client_of(self, job: str) -> Process | None:
        """Of the processes that are known to show the worker, the one that attached last."""
        attachments = [attachment for attachment, shown in self._jobs.items() if shown == job]
        return max(attachments).client if attachments else None

    def is_attached(self, process: Process) -> bool:
        return any(attachment and attachment.client == process for attachment in self._by_file.values())

    def _read(self) -> list[_Attachment]:
        by_file = {}
        for entry in jsonl.entries(self._folder / "daemon" / "attach-journal"):
            if entry.name in self._by_file:
                by_file[entry.name] = self._by_file[entry.name]
            elif entry.name.endswith(".json") and (record := jsonl.read_object(entry.path)):
                by_file[entry.name] = _attachment(entry.name, record)
        self._by_file = by_file
        # A killed client leaves its file behind.
        return sorted(found for found in by_file.values() if found and processes.is_alive(found.client))

    def _pair(self, attachment: _Attachment, jobs: list[str]) -> None:
        if len(jobs) == 1:
            self._jobs[attachment] = jobs[0]

    def _pair_the_last(self, attachments: list[_Attachment], watched: Mapping[str, str]) -> None:
        """Every watched worker has a client, so the last of each belong together."""
        unpaired = [attachment for attachment in attachments if attachment not in self._jobs]
        if len(unpaired) == 1:
            self._pair(unpaired[0], [job for job in watched if job not in self._jobs.values()])

    def _titled(self, client: Process, watched: Mapping[str, str]) -> list[str]:
        """The agents view gives its terminal the title of the session that it opens."""
        title = _pane_title(client) if watched else ""
        if not title:
            return []
        return [job for job, name in watched.items() if title == self._title(job, name)]

    def _title(self, job: str, name: str) -> str:
        if name != job:
            return name
        # A session that was started from the agents view has no name at first.
        return text(jsonl.read_object(f"{self._folder}/jobs/{job}/state.json") or {}, "intent")


def _attachment(file_name: str, record: Json) -> _Attachment | None:
    at_ms = number(record, "startedAtEpochMs")
    client = writer(int(number(record, "pid")), {**record, "startedAt": at_ms}, "claude")
    if client is None:
        return None
    command = hosting.subcommand(client)
    is_direct = command.name == "attach" and text(record, "surface") == "bg_cli"
    return _Attachment(at_ms, file_name, client, command.argument if is_direct else "")


def _named_by(target: str, names: Mapping[str, str]) -> list[str]:
    by_id = [job for job in names if job.startswith(target)]
    return by_id or [job for job, name in names.items() if target.casefold() in name.casefold()]


def _pane_title(process: Process) -> str:
    with contextlib.suppress(TmuxError):
        if pane := pane_of(process.pid):
            (title,) = pane.facts("pane_title")
            return title
    return ""
