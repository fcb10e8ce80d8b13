"""The board, once."""

from typing import TYPE_CHECKING

import click

from sayso.cli import status_bar
from sayso.cli.common import json_option, print_json, print_table, read_snapshot, say
from sayso.core import durations

if TYPE_CHECKING:
    from sayso.protocol.snapshot import RequestView, Snapshot

JSON_VERSION = 1
_SESSION_FIELDS = (
    *("agent", "session_id", "state", "source", "cwd", "pid", "pane", "project", "title", "activity"),
    *("blocked", "new_reply", "subagents", "host", "cut_off"),
)
_REQUEST_FIELDS = (
    "id",
    "agent",
    "session_id",
    "kind",
    "tool",
    "summary",
    "cwd",
    "subagent",
    "may_be_settled",
    "host",
)


@click.command()
@json_option
@click.option("--tmux", "for_tmux", is_flag=True, help="Print short coloured counts, for tmux's status bar.")
def status(as_json: bool, for_tmux: bool) -> None:
    """Show the sessions and the open requests."""
    from sayso.protocol.snapshot import on_host

    if for_tmux and as_json:
        raise click.UsageError("give --json or --tmux, not both")
    if for_tmux:
        status_bar.show()
        return
    snapshot, running = read_snapshot()
    if as_json:
        print_json(_as_json(snapshot, running))
        return
    if not running:
        click.echo("Sayso is not running; this is what the agents' files say.")
    for host in snapshot.hosts:
        if not host.up:
            say(f"{host.name}: {host.problem or 'connecting'}")
    if not snapshot.sessions:
        click.echo("No agents are running.")
        return
    sessions = [
        (
            row.agent,
            on_host(row.host, row.project),
            "offline" if row.cut_off else "blocked" if row.blocked and not row.held else row.state,
            durations.age(snapshot.wall - row.since),
            row.activity or row.title,
        )
        for row in snapshot.sessions
    ]
    print_table([("AGENT", "PROJECT", "STATE", "AGE", "DETAIL"), *sessions])
    if snapshot.requests:
        click.echo()
        requests = [
            (r.id, r.agent, r.project, _countdown(snapshot, r), r.tool, _request_text(r))
            for r in snapshot.requests
        ]
        print_table([("ID", "AGENT", "PROJECT", "LEFT", "TOOL", "REQUEST"), *requests])


def _request_text(request: "RequestView") -> str:
    return "".join(f"[{risk.label}] " for risk in request.risks) + request.summary


def _left(snapshot: "Snapshot", request: "RequestView") -> float | None:
    return None if request.deadline is None else round(max(0.0, request.deadline - snapshot.monotonic), 1)


def _countdown(snapshot: "Snapshot", request: "RequestView") -> str:
    left = _left(snapshot, request)
    return "-" if left is None else durations.countdown(left)


def _as_json(snapshot: "Snapshot", running: bool) -> dict[str, object]:
    return {
        "version": JSON_VERSION,
        "running": running,
        "state": snapshot.state,
        "hosts": [{"host": host.name, "up": host.up, "problem": host.problem} for host in snapshot.hosts],
        "sessions": [
            {name: getattr(row, name) for name in _SESSION_FIELDS}
            | {"age": round(max(0.0, snapshot.wall - row.since), 1)}
            for row in snapshot.sessions
        ],
        "requests": [
            {name: getattr(request, name) for name in _REQUEST_FIELDS}
            | {
                "risks": [risk.label for risk in request.risks],
                "gate": request.prompt.is_gate,
                "expires_in": _left(snapshot, request),
            }
            for request in snapshot.requests
        ],
    }
