"""The alerts that need no terminal: a tmux message, the desktop's own notification, the user's command."""

import html
import json
import os
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

import anyio

from sayso.alerts import alert_text, tmux_clients
from sayso.alerts.senders import programs
from sayso.alerts.senders.programs import Undelivered
from sayso.protocol.alerts import Alert, AlertEvent, AlertMethod, Preferences
from sayso.tmux.server import own_server

JSON_VERSION = 1

_DESKTOP_PATIENCE = 10.0
_COMMAND_PATIENCE = 30.0
_STATUS_LINE = 300
# The words are arguments, never part of the script.
_APPLESCRIPT = ("on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run")
_FIELDS = (
    "session_id",
    "project",
    "cwd",
    "pane",
    "request_id",
    "risks",
    "window",
    "used_percent",
    "resets_at",
)


async def _tmux(alerts: Sequence[Alert], preferences: Preferences) -> None:
    text = alert_text.cut(str(alert_text.message(alerts, details=preferences.details)), _STATUS_LINE)
    for server in {own_server(), *(alert.tmux for alert in alerts)}:
        if server:
            await tmux_clients.display(server, text)


async def _desktop(alerts: Sequence[Alert], preferences: Preferences) -> None:
    message = alert_text.message(alerts, details=preferences.details)
    if sys.platform == "darwin":
        script = [word for line in _APPLESCRIPT for word in ("-e", line)]
        argv = ["osascript", *script, "--", message.title, message.body]
    else:
        # notify-send expands backslash escapes in the body, and the desktop then reads it as markup.
        body = html.escape(message.body, quote=False).replace("\\", "\\\\")
        argv = ["notify-send", "--app-name=Sayso", "--", message.title, body]
    await programs.run(argv[0], argv, _DESKTOP_PATIENCE)


def _described(alert: Alert, details: bool) -> dict[str, object]:
    return {
        "event": alert.occasion,
        "host": alert.machine,
        "agent": alert.agent,
        **{name: getattr(alert, name) for name in _FIELDS},
        "detail": alert.detail if details else None,
    }


async def _command(alerts: Sequence[Alert], preferences: Preferences) -> None:
    if not preferences.command:
        raise Undelivered("no command is set under [alerts] in the config")
    message = alert_text.message(alerts, details=preferences.details)
    described = [_described(alert, preferences.details) for alert in alerts]
    # The first alert's fields are at the top too, since most bursts hold just one.
    data = {"version": JSON_VERSION, "title": message.title, "body": message.body, **described[0]}
    stdin = json.dumps({**data, "alerts": described}).encode() + b"\n"
    await programs.run("your command", ["/bin/sh", "-c", preferences.command], _COMMAND_PATIENCE, stdin)


_SENDERS = {AlertMethod.TMUX: _tmux, AlertMethod.DESKTOP: _desktop, AlertMethod.COMMAND: _command}


async def sound(alerts: Sequence[Alert], preferences: Preferences, complain: Callable[[str], object]) -> None:
    async def send(way: AlertMethod, wanted: Sequence[Alert]) -> None:
        try:
            await _SENDERS[way](wanted, preferences)
        except Undelivered as error:
            complain(f"The {way} alert failed: {error}.")

    async with anyio.create_task_group() as tasks:
        for way in _SENDERS:
            if wanted := [alert for alert in alerts if preferences.wants(way, alert)]:
                tasks.start_soon(send, way, wanted)


def name() -> str:
    return os.uname().nodename.partition(".")[0]


def example(occasion: AlertEvent, agent: str = "") -> Alert:
    """For trying a way out."""
    alert = Alert(occasion, agent or "An agent", name(), project="a test from Sayso", detail="An example")
    if occasion is AlertEvent.QUOTA:
        return replace(alert, window="a test", used_percent=70, resets_at=time.time() + 3600)
    return alert
