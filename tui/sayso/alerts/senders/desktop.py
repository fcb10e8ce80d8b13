"""A notification on this machine's own desktop."""

import html
import sys
from collections.abc import Sequence

from sayso.alerts import alert_text
from sayso.alerts.alert_text import Message
from sayso.alerts.senders import programs
from sayso.protocol.alerts import Alert, Preferences

_TIMEOUT = 10.0
# The texts are arguments, never part of the script.
_APPLESCRIPT = ("on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run")


async def send(alerts: Sequence[Alert], preferences: Preferences) -> None:
    message = alert_text.message(alerts, details=preferences.details)
    argv = _osascript(message) if sys.platform == "darwin" else _notify_send(message)
    await programs.run(argv, name=argv[0], timeout=_TIMEOUT)


def _osascript(message: Message) -> list[str]:
    argv = ["osascript"]
    for line in _APPLESCRIPT:
        argv += ["-e", line]
    return [*argv, "--", message.title, message.body]


def _notify_send(message: Message) -> list[str]:
    # notify-send expands backslash escapes in the body, and the desktop then reads it as markup.
    body = html.escape(message.body, quote=False).replace("\\", "\\\\")
    return ["notify-send", "--app-name=Sayso", "--", message.title, body]
