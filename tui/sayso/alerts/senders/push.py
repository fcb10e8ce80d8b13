"""Sending a push. Apprise runs in a process of its own, so a slow service delays nothing and can be ended."""

import sys
from importlib.util import find_spec

from sayso.alerts.alert_text import Message
from sayso.alerts.push_targets import PushTarget
from sayso.alerts.senders import programs
from sayso.alerts.senders.programs import Undelivered
from sayso.core import jsonio

_TIMEOUT = 30.0
# -P keeps a project's own files, in the working folder, from being imported.
_APPRISE_PROCESS = (sys.executable, "-P", "-m", "sayso.alerts.senders.apprise_process")


def require_apprise() -> None:
    """Raises Undelivered."""
    if find_spec("apprise") is None:
        raise Undelivered(
            "pushes need Apprise; install Sayso with its extra [push], or run `pipx inject sayso apprise`"
        )


async def send(target: PushTarget, message: Message) -> None:
    """Raises Undelivered."""
    require_apprise()
    # On stdin, since any user can read a process's arguments.
    push = jsonio.dumps({"url": target.url, "title": message.title, "body": message.body})
    output = await programs.run(
        _APPRISE_PROCESS, name="the push", timeout=_TIMEOUT, stdin=push, capture_output=True
    )
    reply = jsonio.load_object(output) or {}
    if not reply.get("delivered"):
        raise Undelivered(jsonio.text(reply, "error") or "the sender gave no answer")
