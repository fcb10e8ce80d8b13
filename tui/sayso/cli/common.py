"""What several commands share."""

import json
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from sayso.client import blocking
from sayso.core.text import one_line, visible

if TYPE_CHECKING:
    from sayso.protocol.snapshot import Snapshot

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")


def print_json(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def say(text: str, *, error: bool = False) -> None:
    click.echo(visible(f"sayso: {text}" if error else text), err=error)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    from rich.cells import cell_len

    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        click.echo("  ".join(c + " " * (w - cell_len(c)) for c, w in zip(row, widths, strict=True)).rstrip())


def read_snapshot() -> "tuple[Snapshot, bool]":
    """The board, and whether a hub is running. With none, the files are read here."""
    from sayso.core import typed_json
    from sayso.protocol.snapshot import Snapshot

    try:
        return typed_json.build(Snapshot, blocking.call("status")), True
    except blocking.NotRunning:
        from sayso.hub.polling import offline

        return offline.snapshot(), False


def require_person() -> None:
    """Refuse to go on from inside an agent, whether or not a hub is running."""
    try:
        blocking.call("may_change")
    except (blocking.NotRunning, blocking.Silent):
        from sayso.hub import caller_check
        from sayso.hub.polling import offline

        caller_check.require_person(offline.read_board(), os.getpid())
