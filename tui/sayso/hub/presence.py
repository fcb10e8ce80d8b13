"""Whether the user is away: no key in a view or at any tmux client for a while."""

import contextlib
import math
import time

import anyio

from sayso.core.board import Board
from sayso.hub.remote.hosts import Hosts
from sayso.protocol import commands
from sayso.protocol.command import to_message
from sayso.protocol.handler import Caller, handles
from sayso.protocol.wire import UserError
from sayso.tmux import clients, server


class Presence:
    """Asks tmux only when it is itself asked, so an idle hub starts no process."""

    def __init__(self, board: Board, hosts: Hosts) -> None:
        self._board = board
        self._hosts = hosts
        self._last_key_in_view = -math.inf  # wall clock, as tmux's

    async def last_key(self) -> float:
        """When the user last pressed a key, on the wall clock."""
        servers = {session.main_place().tmux for session in self._board.sessions.values()}
        servers |= {server.own_server(), server.default_server()}
        in_tmux = await anyio.to_thread.run_sync(
            clients.last_key, filter(None, servers), abandon_on_cancel=True
        )
        return max(self._last_key_in_view, in_tmux)

    @handles(commands.IsAway)
    async def is_away(self, command: commands.IsAway, caller: Caller) -> bool:
        return time.time() - await self.last_key() >= commands.AWAY_AFTER

    @handles(commands.NoteKey)
    async def note_key(self, command: commands.NoteKey, caller: Caller) -> None:
        self._last_key_in_view = time.time()
        if command.own:
            return
        # A host may have a phone channel of its own.
        async with anyio.create_task_group() as tasks:
            for host in self._hosts.connected():
                tasks.start_soon(self._tell, host)

    async def _tell(self, host: str) -> None:
        with contextlib.suppress(UserError):  # an older hub has no such command
            await self._hosts.forward(host, to_message(commands.NoteKey(own=True)))
