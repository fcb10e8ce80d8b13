"""Finding out when the terminal has shown what was drawn. Nothing is sent or polled unless a screen asks."""

import contextlib
import math
import select
import time
from collections.abc import Iterator

import anyio
from textual import events
from textual.app import App
from textual.geometry import Offset
from textual.screen import Screen

from sayso.ui import textual_compat
from sayso.ui.terminal_queries import Queries

_FRAME_POLL_INTERVAL = 0.005
_STALL_POLL_INTERVAL = 0.25
_TMUX_POLL_INTERVAL = 0.5
# A reply can be lost, as when the shell reads it while Sayso is stopped.
_ASK_AGAIN_AFTER = 1.0
_MAX_WAIT = 10.0


class TerminalCheck:
    """Asks the terminal where its cursor is after a frame, and in tmux looks at the client's tty too."""

    def __init__(self, app: App[None], tmux_client: str) -> None:
        self.has_answered = False
        self._app = app
        self._tmux_client = tmux_client
        self._tmux_ttys: list[str] = []
        self._queries = Queries()
        self._last_answered = -1  # a query's number
        self._answered_at = -math.inf
        self._reply = anyio.Event()
        self._waiting_since: dict[object, float] = {}

    def can_show(self) -> bool:
        """False once something has waited long for the terminal. The hub's thread calls this too."""
        since = min(self._waiting_since.copy().values(), default=math.inf)
        return time.monotonic() - since < _MAX_WAIT

    @contextlib.contextmanager
    def waiting(self) -> Iterator[None]:
        """Count this time as spent waiting for the terminal."""
        wait = object()
        self._waiting_since[wait] = time.monotonic()
        try:
            yield
        finally:
            del self._waiting_since[wait]

    async def until_shown(self, screen: Screen[None], *, is_new: bool) -> float:
        """Returns when it was, on the scale of keys' times. `is_new` is false for a change to the subject.

        Of a terminal that has never answered, all that can be known is that it took the output.
        """
        with self.waiting():
            while not textual_compat.is_drawn(screen):
                await anyio.sleep(_FRAME_POLL_INTERVAL)
            if self.has_answered:
                shown_at = await self._until_answered()
            else:
                shown_at = await self._until_taken()
            if is_new:
                await self.find_tmux_clients()
                # A client that attaches or is used meanwhile takes the place of a stalled one.
                while await anyio.to_thread.run_sync(self.is_tmux_stalled):
                    await anyio.sleep(_TMUX_POLL_INTERVAL)
                    await self.find_tmux_clients()
                    shown_at = time.monotonic()
        return shown_at

    # The terminal that Sayso writes to

    def ask(self) -> int:
        """Send a query, and return its number."""
        query = self._queries.new(self._app.size.width)
        textual_compat.write_to_terminal(self._app, query.sequence(self._app.cursor_position))
        return query.number

    def note_reply(self, reply: events.CursorPosition) -> None:
        if query := self._queries.answered_by(Offset(reply.x, reply.y)):
            self.has_answered = True
            self._last_answered = query.number
            # A key that was typed before the frame showed came in ahead of this.
            self._answered_at = reply.time
            self._reply.set()

    async def _until_answered(self) -> float:
        first = self.ask()
        while True:
            self._reply = anyio.Event()
            with anyio.move_on_after(_ASK_AGAIN_AFTER):
                await self._reply.wait()
            if self._last_answered >= first:
                return self._answered_at
            if self._takes_output():
                self.ask()

    async def _until_taken(self) -> float:
        self.ask()
        interval = _FRAME_POLL_INTERVAL
        while not self._takes_output():
            await anyio.sleep(interval)
            interval = min(2 * interval, _STALL_POLL_INTERVAL)
        return time.monotonic()

    def _takes_output(self) -> bool:
        if textual_compat.queued_writes(self._app):
            return False
        # The last write has left the queue, but may still be waiting for room.
        _, writable, _ = select.select([], [textual_compat.TERMINAL_OUTPUT], [], 0)
        return bool(writable)

    # The terminal behind tmux

    async def find_tmux_clients(self) -> None:
        # Late, since the first frame does not need tmux.
        from sayso.tmux import server, stalls

        if socket := server.own_server():
            self._tmux_ttys = await anyio.to_thread.run_sync(
                stalls.ttys_in_use, socket, server.own_pane(), self._tmux_client, abandon_on_cancel=True
            )

    def is_tmux_stalled(self) -> bool:
        """Of the clients that were last found. It runs no tmux, so an answer does not wait for it."""
        from sayso.tmux import stalls

        return any(map(stalls.is_stalled, self._tmux_ttys))
