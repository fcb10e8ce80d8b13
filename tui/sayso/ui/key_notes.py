"""Telling the hub that the user is here."""

import contextlib
import math
import time

from sayso.protocol.commands import NoteKey
from sayso.protocol.wire import UserError
from sayso.ui.model import ModelApp

_MAX_INTERVAL = 10.0
# The hub's idea of the last key may be one interval old, which must be small beside `away_after`.
_MIN_NOTES_PER_AWAY_AFTER = 10


class KeyNotes:
    """Sends `NoteKey` in the background, for few of the keys."""

    def __init__(self, app: ModelApp) -> None:
        self._app = app
        self._sent_at = -math.inf  # wall clock, which goes on while the machine sleeps

    def note(self) -> None:
        away_after = self._app.model.config.value.away_after
        interval = min(_MAX_INTERVAL, away_after / _MIN_NOTES_PER_AWAY_AFTER)
        now = time.time()
        if abs(now - self._sent_at) >= interval:  # the clock may have been set back
            self._sent_at = now
            self._app.run_worker(self._send(), group="key notes")

    async def _send(self) -> None:
        with contextlib.suppress(UserError):  # an older hub has no such command
            await self._app.model.link.send(NoteKey())
