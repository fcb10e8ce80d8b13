"""The agents' rate-limit windows."""

import time
from typing import TYPE_CHECKING

import anyio

from sayso.agents import AGENTS
from sayso.agents.base import HookCall
from sayso.agents.kit import status_lines
from sayso.client import blocking
from sayso.core import jsonio, typed_json
from sayso.protocol.quota import QuotaWindow
from sayso.storage import paths
from sayso.system import jsonl
from sayso.usage import quota_file, quota_sources
from sayso.usage.quota import Meter

if TYPE_CHECKING:
    from sayso.hub.hub import Hub

EVENT = status_lines.EVENT
_POLL = 2.0
_RECENT_TRANSCRIPTS = 5


def _recent() -> list[tuple[str, list[QuotaWindow]]]:
    """What the newest transcripts say, oldest first."""
    found = []
    for name in quota_sources.IN_TRANSCRIPTS:
        dated = sorted(
            (stamp[2], path) for path in AGENTS[name].transcripts() if (stamp := jsonl.stamp(path))
        )
        found += [
            (name, quota_sources.from_transcript(name, path)) for _, path in dated[-_RECENT_TRANSCRIPTS:]
        ]
    return found


def current() -> tuple[QuotaWindow, ...]:
    """For another process: the hub's windows, or with no hub what the files say. Raises UserError."""
    try:
        return tuple(typed_json.build(QuotaWindow, window) for window in blocking.call("status")["quota"])
    except (blocking.NotRunning, blocking.Silent):
        meter = Meter(quota_file.load())
        for source, windows in _recent():
            meter.read(source, windows)
        return meter.windows(time.time())


class Quota:
    def __init__(self, hub: "Hub") -> None:
        self._hub = hub
        self._meter = Meter(quota_file.load())
        self._stamps: dict[tuple[str, str], object] = {}
        self.windows = self._saved = self._meter.windows(time.time())

    def hear(self, hook: HookCall, payload: bytes) -> None:
        self._meter.read(
            *quota_sources.from_status_line(hook.agent, jsonio.load_object(payload) or {}, hook.at)
        )
        self._publish()

    async def run(self) -> None:
        for source, windows in await anyio.to_thread.run_sync(_recent, abandon_on_cancel=True):
            self._meter.read(source, windows)
        try:
            while True:
                await self._follow_transcripts()
                self._publish()
                self._save()
                await anyio.sleep(_POLL)
                await self._hub.until(self._is_due)
        finally:
            self._save()

    def _current_stamps(self) -> dict[tuple[str, str], object]:
        return {
            (key.agent, path): jsonl.stamp(path)
            for key, session in self._hub.board.sessions.items()
            if key.agent in quota_sources.IN_TRANSCRIPTS and (path := session.facts.transcript)
        }

    def _is_due(self) -> bool:
        is_current = self._saved == self.windows == self._meter.windows(time.time())
        return not is_current or self._stamps != self._current_stamps()

    async def _follow_transcripts(self) -> None:
        seen, self._stamps = self._stamps, self._current_stamps()
        for (agent, path), stamp in self._stamps.items():
            if stamp != seen.get((agent, path)):
                self._meter.read(
                    path, await anyio.to_thread.run_sync(quota_sources.from_transcript, agent, path)
                )

    def _publish(self) -> None:
        if (windows := self._meter.windows(time.time())) != self.windows:
            self.windows = windows
            self._hub.touch()

    def _save(self) -> None:
        if self.windows != self._saved:
            self._saved = self.windows
            try:
                quota_file.save(self.windows)
            except OSError as error:
                self._hub.notice(f"Cannot write {paths.tilde(quota_file.path())}: {error.strerror}")
