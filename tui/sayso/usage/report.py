"""Usage as plain data, for `sayso usage --json` and the MCP server."""

import time
from datetime import date, timedelta
from typing import Any

from sayso.core.usage import Tokens
from sayso.usage.summary import Usage


def start_of_last(days: int) -> float:
    """The midnight with which the last so many days began."""
    return time.mktime((date.today() - timedelta(days - 1)).timetuple())


def as_data(usage: Usage) -> dict[str, Any]:
    return {
        "total": _counts(usage.total),
        "days": [{"day": day, **_counts(tokens)} for day, tokens in usage.days.items()],
        "agents": [{"agent": agent, **_counts(tokens)} for agent, tokens in usage.agents.items()],
        "projects": [{"project": folder, **_counts(tokens)} for folder, tokens in usage.projects.items()],
        "limits": [{"agent": agent, **limit._asdict()} for agent, limit in usage.limits],
    }


def _counts(tokens: Tokens) -> dict[str, int]:
    return {**tokens._asdict(), "total": tokens.total}
