"""Sending a push. Apprise runs in a process of its own, so a slow service holds nothing and can be ended."""

import sys
from importlib.util import find_spec

from sayso.alerts.alert_text import Message
from sayso.alerts.push_targets import Target
from sayso.alerts.senders import programs
from sayso.alerts.senders.programs import Undelivered
from sayso.core import jsonio

_PATIENCE = 30.0
# -P keeps a project's own files, in the working folder, from being imported.
_COURIER = (sys.executable, "-P", "-m", "sayso.alerts.senders.apprise_process")


def require_apprise() -> None:
    if find_spec("apprise") is None:
        raise Undelivered(
            "pushes need Apprise; install Sayso with its extra [push], or run `pipx inject sayso apprise`"
        )


async def send(target: Target, message: Message) -> None:
    """Raises Undelivered."""
    require_apprise()
    # On stdin, since any user can read a process's arguments.
    order = jsonio.dumps({"url": target.url, "title": message.title, "body": message.body})
    reply = jsonio.load_object(await programs.run("the push", _COURIER, _PATIENCE, order, read=True)) or {}
    if not reply.get("delivered"):
        raise Undelivered(jsonio.text(reply, "error") or "the sender gave no answer")
