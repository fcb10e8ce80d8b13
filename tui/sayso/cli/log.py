"""What happened while you were away."""

import time

import click

from sayso.cli.common import json_option, print_json, print_table
from sayso.core import durations

JSON_VERSION = 1
_SHOWN = 50


@click.command()
@click.option("-n", "--last", type=click.IntRange(1), help=f"How many to show: {_SHOWN}, or with --json all.")
@json_option
def log(last: int | None, as_json: bool) -> None:
    """Show how each request ended, oldest first."""
    from dataclasses import asdict

    from sayso.protocol.snapshot import project_name
    from sayso.storage.request_log import read

    entries = read()
    if as_json:
        print_json({"version": JSON_VERSION, "entries": [asdict(entry) for entry in entries[-(last or 0) :]]})
        return
    rows = [
        (
            time.strftime("%b %d %H:%M:%S", time.localtime(entry.at)),
            entry.agent,
            project_name(entry.project),
            entry.tool,
            entry.outcome,
            entry.whom,
            durations.span(entry.waited),
            ",".join(entry.risks),
            entry.command or "",
        )
        for entry in entries[-(last or _SHOWN) :]
    ]
    heading = ("WHEN", "AGENT", "PROJECT", "TOOL", "OUTCOME", "BY", "WAITED", "RISKS")
    if rows:
        print_table([(*heading, "COMMAND" if any(row[-1] for row in rows) else ""), *rows])
    else:
        click.echo("No request has been recorded yet.")
