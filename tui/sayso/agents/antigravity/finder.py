"""Antigravity's conversations, found without hooks: transcripts that a running app or CLI writes."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from sayso.agents.antigravity import servers
from sayso.agents.base import Presence
from sayso.agents.kit.live_files import LiveFiles
from sayso.core.events import Facts, Process, Report, SessionKey, Source
from sayso.system import jsonl, process_scan, processes

CLI = "agy"
_CLI_APP = "antigravity-cli"
APPS = ("antigravity", "antigravity-ide", _CLI_APP)


def transcripts_in(app: Path) -> Iterator[str]:
    for conversation in jsonl.entries(app / "brain"):
        yield os.path.join(conversation.path, ".system_generated", "logs", "transcript.jsonl")


def _running(app: str) -> list[Process]:
    if app == _CLI_APP:
        return process_scan.running(CLI)
    return [server.process for server in servers.running() if server.app == app]


class TranscriptFinder:
    def __init__(self, agent: str, folder: Path) -> None:
        self._agent = agent
        self._apps = {folder / app: self._live_files(folder / app) for app in APPS}

    def _live_files(self, app: Path) -> LiveFiles[Presence]:
        return LiveFiles(partial(transcripts_in, app), lambda: [app / "brain"], self._adopt)

    def find(self) -> list[Presence]:
        return [
            presence
            for app, files in self._apps.items()
            for _, presence in files.find(_running(app.name) if app.is_dir() else [])
        ]

    def _adopt(self, path: str, running: list[Process]) -> tuple[Process, Presence] | None:
        conversation = Path(path).parents[2].name
        if len(running) > 1:
            running = [
                process
                for process in running
                if any(conversation in file for file in processes.open_files(process.pid))
            ]
        if len(running) != 1:
            return None
        (process,) = running
        cwd = processes.folder(process.pid) if process_scan.program_of(process.pid) == CLI else ""
        facts = Facts(cwd=cwd or None, process=process, transcript=path)
        # Dated at the process's start, so that whatever a hook says counts for more.
        report = Report(SessionKey(self._agent, conversation), process.started, Source.PROCESS, facts)
        return process, Presence(report)
