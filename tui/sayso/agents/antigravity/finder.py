"""Antigravity's conversations, found without hooks: transcripts that a running app or CLI writes."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from sayso.agents.antigravity import servers
from sayso.agents.antigravity.servers import APPS, CLI, CLI_APP
from sayso.agents.base import Presence
from sayso.agents.kit.live_files import LiveFiles
from sayso.core.events import Facts, Process, Report, SessionKey, Source
from sayso.system import jsonl, process_scan, processes

_CONVERSATIONS = "brain"


def transcripts_in(app_folder: Path) -> Iterator[str]:
    for conversation in jsonl.entries(app_folder / _CONVERSATIONS):
        yield os.path.join(conversation.path, ".system_generated", "logs", "transcript.jsonl")


def _conversation_of(transcript: str) -> str:
    return Path(transcript).parents[2].name


def _running(app_folder: Path) -> list[Process]:
    if not app_folder.is_dir():
        return []
    if app_folder.name == CLI_APP:
        return process_scan.running(CLI)
    return [server.process for server in servers.running() if server.app == app_folder.name]


def _has_open(process: Process, conversation: str) -> bool:
    return any(conversation in path for path in processes.open_files(process.pid))


class TranscriptFinder:
    """Finds the conversations whose transcript was written while its app was running."""

    def __init__(self, agent: str, folder: Path) -> None:
        self._agent = agent
        self._files_by_app = {folder / app: self._live_files(folder / app) for app in APPS}

    def find(self) -> list[Presence]:
        found = []
        for app_folder, files in self._files_by_app.items():
            for _, presence in files.find(_running(app_folder)):
                found.append(presence)
        return found

    def _live_files(self, app_folder: Path) -> LiveFiles[Presence]:
        return LiveFiles(
            partial(transcripts_in, app_folder), lambda: [app_folder / _CONVERSATIONS], self._find_writer
        )

    def _find_writer(self, transcript: str, candidates: list[Process]) -> tuple[Process, Presence] | None:
        conversation = _conversation_of(transcript)
        if len(candidates) > 1:
            candidates = [process for process in candidates if _has_open(process, conversation)]
        if len(candidates) != 1:
            return None
        process = candidates[0]
        facts = Facts(process=process, transcript=transcript)
        if process_scan.program_of(process.pid) == CLI:
            facts.cwd = processes.folder(process.pid) or None
        # Dated at the process's start, so that whatever a hook says is newer.
        report = Report(SessionKey(self._agent, conversation), process.started, Source.PROCESS, facts)
        return process, Presence(report)
