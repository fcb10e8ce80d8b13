"""Tokens by day, agent and project."""

import sys
import time
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

import click

from sayso.cli.common import json_option, print_json, print_table
from sayso.cli.quota import print_windows
from sayso.core.formatting import bar, compact
from sayso.storage.paths import tilde

if TYPE_CHECKING:
    from sayso.core.usage import Tokens
    from sayso.usage.summary import Usage

JSON_VERSION = 1
_QUIET_FOR = 0.5
_ROWS = 14


@click.command()
@click.option("--days", type=click.IntRange(1, 36500), help="Only the last so many days.")
@json_option
def usage(days: int | None, as_json: bool) -> None:
    """Show the tokens that the agents' transcripts record, and the rate limits."""
    from sayso.usage import quota_service
    from sayso.usage.scanner import Scanner

    started, shown = time.monotonic(), ""

    def progress(done: int, total: int) -> None:
        nonlocal shown
        text = f"\rReading transcripts: {done / max(1, total):.0%}"
        if text != shown and sys.stderr.isatty() and time.monotonic() - started > _QUIET_FOR:
            click.echo(shown := text, err=True, nl=False)

    found = Scanner().scan(progress, start_of(days) if days else 0)
    if shown:
        click.echo(f"\r{' ' * len(shown)}\r", err=True, nl=False)
    if as_json:
        print_json(as_data(found))
        return
    _print(found)
    if windows := quota_service.current():
        click.echo()
        print_windows(windows)


def start_of(days: int) -> float:
    """The midnight with which the last so many days began."""
    return time.mktime((date.today() - timedelta(days - 1)).timetuple())


def as_data(found: "Usage") -> dict[str, Any]:
    def counts(tokens: "Tokens") -> dict[str, int]:
        return {**tokens._asdict(), "total": tokens.total}

    return {
        "version": JSON_VERSION,
        "total": counts(found.total),
        "days": [{"day": day, **counts(tokens)} for day, tokens in found.days.items()],
        "agents": [{"agent": agent, **counts(tokens)} for agent, tokens in found.agents.items()],
        "projects": [{"project": folder, **counts(tokens)} for folder, tokens in found.projects.items()],
        "limits": [{"agent": agent, **limit._asdict()} for agent, limit in found.limits],
    }


def _print(found: "Usage") -> None:
    if not found.total.total:
        click.echo("No transcript records any tokens.")
        return
    groups = {
        "DAY": list(found.days.items())[-_ROWS:],
        "AGENT": list(found.agents.items()),
        "PROJECT": [(tilde(folder) or "?", tokens) for folder, tokens in found.projects.items()][:_ROWS],
    }
    rows: list[tuple[str, ...]] = []
    for heading, group in groups.items():
        most = max(tokens.total for _, tokens in group)
        rows.append((heading, "INPUT", "CACHED", "OUTPUT", "TOTAL", ""))
        rows += [(name, *map(compact, (*t, t.total)), bar(t.total / most, 16)) for name, t in group]
        rows.append(("",) * 6)
    print_table([*rows, ("All", *map(compact, (*found.total, found.total.total)), "")])
