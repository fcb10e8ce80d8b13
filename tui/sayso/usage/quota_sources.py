"""Reads quota windows from status-line payloads and from transcripts."""

import contextlib
import os
from pathlib import Path

from sayso.agents import AGENTS, PerAgent
from sayso.agents.base import QuotaReading
from sayso.core.jsonio import Json, text
from sayso.core.usage import Limit
from sayso.protocol.quota import QuotaWindow
from sayso.system import jsonl

# The agents whose transcripts hold their quota, each with the bytes that mark such a line.
IN_TRANSCRIPTS = PerAgent(lambda agent: agent.quota_marker)
_MAX_BYTES_SEARCHED = 2 * 1024 * 1024


def from_status_line(agent: str, payload: Json, now: float) -> tuple[str, list[QuotaWindow]]:
    """The id of the session that sent the payload, and its quota windows."""
    readings = AGENTS[agent].read_quota(payload, now) if agent in AGENTS else ()
    windows = [_window(agent, reading) for reading in readings if reading.resets_at > 0]
    return text(payload, "session_id"), windows


def from_transcript(agent: str, path: str | Path) -> list[QuotaWindow]:
    """The last quota windows in the transcript."""
    marker = IN_TRANSCRIPTS[agent]
    with contextlib.suppress(OSError), jsonl.open_regular(path) as file:
        size = os.fstat(file.fileno()).st_size
        for _, line in jsonl.backwards(file, size, _MAX_BYTES_SEARCHED):
            if marker not in line:
                continue
            if limits := _limits_in(agent, line):
                return [_window(agent, limit) for limit in limits]
    return []


def _limits_in(agent: str, line: bytes) -> list[Limit]:
    record = jsonl.parse(line)
    if not record:
        return []
    read_spends = AGENTS[agent].spending()
    return [item for item in read_spends(record) if isinstance(item, Limit)]


def _window(agent: str, reading: QuotaReading | Limit) -> QuotaWindow:
    used_percent = min(100.0, max(0.0, reading.used_percent))
    return QuotaWindow(agent, reading.name, round(used_percent, 1), reading.resets_at)
