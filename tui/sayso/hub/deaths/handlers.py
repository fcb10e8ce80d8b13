"""The commands about dead sessions."""

import os

import anyio

from sayso.core.board import Board
from sayso.core.deaths import DeadSession
from sayso.core.events import SessionKey
from sayso.hub.deaths.service import DeathService
from sayso.protocol import commands, snapshot_builder
from sayso.protocol.handler import Caller, handles
from sayso.protocol.wire import UserError
from sayso.setup import resuming
from sayso.storage.writer import Writer


class DeathHandlers:
    """Resuming and dismissing."""

    def __init__(self, board: Board, deaths: DeathService, writer: Writer) -> None:
        self._board = board
        self._deaths = deaths
        self._writer = writer

    @handles(commands.ResumeSession)
    async def resume_session(self, command: commands.ResumeSession, caller: Caller) -> str:
        row = snapshot_builder.dead_session(self._dead(command.agent, command.session_id))
        started = await anyio.to_thread.run_sync(resuming.resume, row, os.getpid())
        return started.announcement

    @handles(commands.DismissSession)
    async def dismiss_session(self, command: commands.DismissSession, caller: Caller) -> None:
        self._board.forget_ended(self._dead(command.agent, command.session_id).session.key)
        self._deaths.save()
        await self._writer.flush()  # so that it outlasts a crash from now on

    def _dead(self, agent: str, session_id: str) -> DeadSession:
        key = SessionKey(agent, session_id)
        if key in self._board.sessions:
            raise UserError("that session is running")
        if key not in self._board.dead:
            raise UserError("that session is no longer on the board")
        return self._board.dead[key]
