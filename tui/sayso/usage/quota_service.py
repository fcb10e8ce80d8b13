"""The agents' rate-limit windows."""

import time
from collections.abc import Callable

import anyio

from sayso.agents import AGENTS
from sayso.agents.base import HookCall
from sayso.client import blocking
from sayso.core import jsonio
from sayso.core.board import Board
from sayso.protocol.commands import GetStatus
from sayso.protocol.quota import QuotaWindow
from sayso.storage.write_errors import reporting_write_errors
from sayso.system import jsonl
from sayso.system.changes import Changes, Published
from sayso.usage import quota_file, quota_sources
from sayso.usage.quota import QuotaTracker

_MIN_INTERVAL = 2.0
_RECENT_TRANSCRIPTS = 5


def _recent_windows() -> list[tuple[str, list[QuotaWindow]]]:
    """What the newest transcripts say, oldest first."""
    found = []
    for name in quota_sources.IN_TRANSCRIPTS:
        dated = []
        for path in AGENTS[name].transcripts():
            if stamp := jsonl.stamp(path):
                _, _, modified = stamp
                dated.append((modified, path))
        for _, path in sorted(dated)[-_RECENT_TRANSCRIPTS:]:
            found.append((name, quota_sources.from_transcript(name, path)))
    return found


def current() -> tuple[QuotaWindow, ...]:
    """For another process: the hub's windows, or with no hub what the files say. Raises UserError."""
    try:
        return blocking.send(GetStatus()).quota
    except (blocking.NotRunning, blocking.Silent):
        tracker = QuotaTracker(quota_file.load())
        for source, windows in _recent_windows():
            tracker.read(source, windows)
        return tracker.windows(time.time())


class QuotaService:
    """Keeps the quota windows current, from status lines and from live sessions' transcripts."""

    def __init__(self, changes: Changes, board: Board, notify: Callable[[str], None]) -> None:
        self._changes = changes
        self._board = board
        self._notify = notify
        self._tracker = QuotaTracker(quota_file.load())
        self._stamps: dict[tuple[str, str], object] = {}  # by agent and transcript
        self._saved = self._tracker.windows(time.time())
        self.windows = Published(changes, self._saved)

    def on_status_line(self, hook: HookCall, payload: bytes) -> None:
        record = jsonio.load_object(payload) or {}
        self._tracker.read(*quota_sources.from_status_line(hook.agent, record, hook.at))
        self.windows.value = self._tracker.windows(time.time())

    async def run(self) -> None:
        for source, windows in await anyio.to_thread.run_sync(_recent_windows, abandon_on_cancel=True):
            self._tracker.read(source, windows)
        try:
            while True:
                await self._read_transcripts()
                self.windows.value = self._tracker.windows(time.time())
                self._save()
                await anyio.sleep(_MIN_INTERVAL)
                await self._changes.until(self._has_work)
        finally:
            self._save()

    def _has_work(self) -> bool:
        has_reset = self.windows.value != self._tracker.windows(time.time())
        return has_reset or self.windows.value != self._saved or self._stamps != self._current_stamps()

    def _current_stamps(self) -> dict[tuple[str, str], object]:
        stamps: dict[tuple[str, str], object] = {}
        for key, session in self._board.sessions.items():
            transcript = session.facts.transcript
            if transcript and key.agent in quota_sources.IN_TRANSCRIPTS:
                stamps[key.agent, transcript] = jsonl.stamp(transcript)
        return stamps

    async def _read_transcripts(self) -> None:
        before = self._stamps
        self._stamps = self._current_stamps()
        for (agent, path), stamp in self._stamps.items():
            if stamp != before.get((agent, path)):
                windows = await anyio.to_thread.run_sync(quota_sources.from_transcript, agent, path)
                self._tracker.read(path, windows)

    def _save(self) -> None:
        if self.windows.value != self._saved:
            self._saved = self.windows.value
            with reporting_write_errors(quota_file.path, self._notify):
                quota_file.save(self._saved)
