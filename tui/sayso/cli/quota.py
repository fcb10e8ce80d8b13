"""Rate limits, and the tap on agents' status lines that tells of them."""

import time
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from sayso.cli import addons
from sayso.cli.common import json_option, print_json, print_table, say
from sayso.core.formatting import bar

if TYPE_CHECKING:
    from sayso.protocol.quota import QuotaWindow

JSON_VERSION = 1
_BAR = 20


def print_windows(windows: "Sequence[QuotaWindow]") -> None:
    rows = [
        (
            window.agent,
            window.name,
            f"{bar(window.used_percent / 100, _BAR):─<{_BAR}} {window.used_percent:3.0f}%",
            window.reset_text(time.time()),
        )
        for window in windows
    ]
    print_table([("AGENT", "LIMIT", "USED", ""), *rows])


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def quota(context: click.Context, as_json: bool) -> None:
    """Show how much of each rate limit is used."""
    if context.invoked_subcommand:
        return
    from sayso.agents.kit.status_lines import TAPS
    from sayso.usage.quota_service import current

    windows, taps = current(), addons.states(TAPS)
    if as_json:
        print_json({"version": JSON_VERSION, "windows": list(map(asdict, windows)), "taps": taps})
        return
    if windows:
        print_windows(windows)
    else:
        say("No agent has reported a rate limit. `sayso quota enable AGENT` taps its status line.")
    say("")
    addons.print_states("TAP", taps)


@quota.command()
@addons.selection
def enable(names: tuple[str, ...], every: bool, dry_run: bool) -> None:
    """Tap agents' status lines. Your own status line shows as before."""
    from sayso.agents.kit.status_lines import TAPS

    addons.switch(TAPS, True, names, every, dry_run)


@quota.command()
@addons.selection
def disable(names: tuple[str, ...], every: bool, dry_run: bool) -> None:
    """Remove the tap from agents' status lines."""
    from sayso.agents.kit.status_lines import TAPS

    addons.switch(TAPS, False, names, every, dry_run)
