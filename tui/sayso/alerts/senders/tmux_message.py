"""A message in tmux's status line, on Sayso's own server and on those of the agents."""

from collections.abc import Sequence

import anyio

from sayso.alerts import alert_text
from sayso.alerts.senders.programs import Undelivered
from sayso.protocol.alerts import Alert, Preferences
from sayso.tmux import clients
from sayso.tmux.server import TmuxError, own_server

_MAX_BYTES = 300


async def send(alerts: Sequence[Alert], preferences: Preferences) -> None:
    message = alert_text.message(alerts, details=preferences.details)
    text = alert_text.truncate(str(message), _MAX_BYTES)
    servers = {own_server(), *(alert.tmux for alert in alerts)}
    try:
        for server in filter(None, servers):
            await anyio.to_thread.run_sync(clients.show_message, server, text, abandon_on_cancel=True)
    except TmuxError as error:
        raise Undelivered(str(error)) from None
