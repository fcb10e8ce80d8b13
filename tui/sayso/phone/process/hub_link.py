"""The phone process's connection to the hub."""

import contextlib

from anyio.abc import UNIXSocketStream

from sayso.client import blocking
from sayso.client.connection import HubConnection
from sayso.protocol.command import Command, Result, read_result, to_message
from sayso.protocol.commands import Watch
from sayso.protocol.snapshot import Snapshot
from sayso.protocol.wire import UserError
from sayso.system.changes import Changes, Published


class HubLink:
    """Unlike a view's link it never moves to another hub, since that starts a phone process of its own."""

    def __init__(self, changes: Changes) -> None:
        self._snapshot = Published(changes, Snapshot())
        self._connection: HubConnection | None = None

    @property
    def snapshot(self) -> Snapshot:
        """Its monotonic times are on this process's clock too."""
        return self._snapshot.value

    async def run(self) -> None:
        """Until the hub hangs up or falls silent."""
        with contextlib.suppress(UserError):
            async with await UNIXSocketStream.from_socket(blocking.connect()) as stream:
                self._connection = HubConnection(stream, stream)
                await self._connection.watch([Watch(passive=True)], self._receive)

    def _receive(self, snapshot: Snapshot) -> None:
        self._snapshot.value = snapshot

    async def send(self, command: Command[Result], *, by: str = "") -> Result:
        """`by` is the service, for the log. Raises UserError."""
        if self._connection is None:
            raise UserError("Sayso is still starting")
        return read_result(command, await self._connection.call({**to_message(command), "by": by}))
