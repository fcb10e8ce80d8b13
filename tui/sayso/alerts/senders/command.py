"""The user's own command, which gets the alerts as JSON on stdin."""

import json
from collections.abc import Sequence

from sayso.alerts import alert_text
from sayso.alerts.senders import programs
from sayso.alerts.senders.programs import Undelivered
from sayso.protocol.alerts import Alert, Preferences

JSON_VERSION = 1
_TIMEOUT = 30.0


async def send(alerts: Sequence[Alert], preferences: Preferences) -> None:
    if not preferences.command:
        raise Undelivered("no command is set under [alerts] in the config")
    message = alert_text.message(alerts, details=preferences.details)
    records = [_to_record(alert, details=preferences.details) for alert in alerts]
    payload = {
        "version": JSON_VERSION,
        "title": message.title,
        "body": message.body,
        # The first alert's fields are at the top too, since most bursts have just one.
        **records[0],
        "alerts": records,
    }
    stdin = json.dumps(payload).encode() + b"\n"
    await programs.run(
        ["/bin/sh", "-c", preferences.command], name="your command", timeout=_TIMEOUT, stdin=stdin
    )


def _to_record(alert: Alert, *, details: bool) -> dict[str, object]:
    return {
        "event": alert.occasion,
        "died": alert.died,
        "host": alert.machine,
        "agent": alert.agent,
        "session_id": alert.session_id,
        "project": alert.project,
        "cwd": alert.cwd,
        "pane": alert.pane,
        "request_id": alert.request_id,
        "risks": alert.risks,
        "window": alert.window,
        "used_percent": alert.used_percent,
        "resets_at": alert.resets_at,
        "waited": None if alert.waited is None else round(alert.waited),
        "detail": alert.detail if details else None,
    }
