"""Which blocked sessions the user has in front of them, on this machine or on another host."""

import contextlib
from collections.abc import Iterable

import anyio

from sayso.alerts.hosts import ConnectedHosts
from sayso.alerts.pending import PendingAlert
from sayso.core.board import Board
from sayso.protocol.command import to_message
from sayso.protocol.commands import IsInPane
from sayso.protocol.wire import UserError
from sayso.tmux.active_panes import ActivePanes

# New alerts wait meanwhile.
_HOST_TIMEOUT = 2.0


async def in_users_pane(
    alerts: Iterable[PendingAlert], board: Board, hosts: ConnectedHosts
) -> list[PendingAlert]:
    """A host that does not say, as an older one cannot, counts as one where the user is not."""
    found = []

    async def ask_host(pending: PendingAlert) -> None:
        alert = pending.alert
        question = to_message(IsInPane(agent=alert.agent, session_id=alert.session_id))
        with anyio.move_on_after(_HOST_TIMEOUT), contextlib.suppress(UserError):
            if await hosts.forward(alert.machine, question) is True:
                found.append(pending)

    active_panes = ActivePanes()
    async with anyio.create_task_group() as tasks:
        for pending in alerts:
            if pending.session is None:
                tasks.start_soon(ask_host, pending)
            elif await active_panes.include(board.sessions.get(pending.session)):
                found.append(pending)
    return found
