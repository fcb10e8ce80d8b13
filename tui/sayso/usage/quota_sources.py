"""Rate-limit windows, from status-line payloads and from transcripts."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from sayso.agents import AGENTS
from sayso.agents.base import timestamp
from sayso.core.jsonio import Json, number, table, text
from sayso.core.usage import Limit
from sayso.protocol.quota import QuotaWindow
from sayso.system import jsonl

# The agents whose transcripts tell their limits, and the bytes that mark such a line.
IN_TRANSCRIPTS = {"codex": b'"used_percent"'}
_BUDGET = 2 * 1024 * 1024
_MOST_WINDOWS = 12
_CLAUDE_NAMES = {"five_hour": "5-hour", "seven_day": "7-day"}
_ANTIGRAVITY_WORDS = {"gemini": "Gemini", "3p": "Other", "5h": "5-hour", "weekly": "7-day"}


def _claude(payload: Json, now: float) -> Iterator[tuple[str, float, float]]:
    for key, name in _CLAUDE_NAMES.items():
        window = table(table(payload, "rate_limits"), key)
        if isinstance(window.get("used_percentage"), int | float):
            resets_at = number(window, "resets_at") or timestamp(text(window, "resets_at"))
            yield name, number(window, "used_percentage"), resets_at


def _antigravity(payload: Json, now: float) -> Iterator[tuple[str, float, float]]:
    for key in list(quota := table(payload, "quota"))[:_MOST_WINDOWS]:
        bucket = table(quota, key)
        if isinstance(bucket.get("remaining_fraction"), int | float) and not bucket.get("disabled"):
            name = " ".join(_ANTIGRAVITY_WORDS.get(word, word) for word in key[:40].split("-"))
            left = number(bucket, "reset_in_seconds")
            resets_at = timestamp(text(bucket, "reset_time")) or (left and now + left)
            yield name, 100 * (1 - number(bucket, "remaining_fraction")), resets_at


_READERS = {"claude": _claude, "antigravity": _antigravity}


def _window(agent: str, name: str, used: float, resets_at: float) -> QuotaWindow:
    return QuotaWindow(agent, name, round(min(100.0, max(0.0, used)), 1), resets_at)


def from_status_line(agent: str, payload: Json, now: float) -> tuple[str, list[QuotaWindow]]:
    """The session that reports, and its windows."""
    found = _READERS[agent](payload, now) if agent in _READERS else ()
    return text(payload, "session_id"), [_window(agent, *each) for each in found if each[2] > 0]


def from_transcript(agent: str, path: str | Path) -> list[QuotaWindow]:
    """The last windows that the transcript tells of."""
    with contextlib.suppress(OSError), jsonl.open_regular(path) as file:
        for _, line in jsonl.backwards(file, os.fstat(file.fileno()).st_size, _BUDGET):
            if IN_TRANSCRIPTS[agent] in line and (record := jsonl.parse(line)):
                limits = [item for item in AGENTS[agent].spending()(record) if isinstance(item, Limit)]
                if limits:
                    return [_window(agent, each.name, each.used_percent, each.resets_at) for each in limits]
    return []
