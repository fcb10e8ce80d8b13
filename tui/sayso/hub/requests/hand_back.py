"""Releasing what hides an agent's own prompt, once the user is in that pane or no view can show it."""

import anyio

from sayso.core.board import Board
from sayso.core.events import Process, SessionKey
from sayso.core.request import Actor, Request
from sayso.hub.viewers import Viewers
from sayso.system.changes import Changes
from sayso.tmux.active_panes import ActivePanes

_CHECK_INTERVAL = 0.4


class HandBackService:
    """Asks tmux where the user is, but only while a held request hides a prompt."""

    def __init__(self, changes: Changes, board: Board, viewers: Viewers) -> None:
        self._changes = changes
        self._board = board
        self._viewers = viewers

    async def reason(
        self, key: SessionKey, process: Process | None, active_panes: ActivePanes | None = None
    ) -> str:
        """Why this process's own prompt should show now, if there is a reason."""
        if not self._viewers.is_attended:
            return "no view could show it" if self._viewers.has_view else "no view was attached"
        active_panes = active_panes or ActivePanes()
        if await active_panes.include(self._board.sessions.get(key), process):
            return "you are in its pane"
        return ""

    async def run(self) -> None:
        while True:
            await self._changes.until(self._hiding_requests)
            await anyio.sleep(_CHECK_INTERVAL)
            active_panes = ActivePanes()
            for request in self._hiding_requests():
                why = await self.reason(request.session, request.process, active_panes)
                if why and request.held:
                    self._board.release(request, Actor.SAYSO, why)

    def _hiding_requests(self) -> list[Request]:
        return [request for request in self._board.requests.values() if request.prompt.is_hidden]
