"""When the digest opens: as a view starts, or at the first key after the user was away."""

import math
import time

from textual import events

from sayso.protocol import digests
from sayso.protocol.commands import ClearDigest
from sayso.protocol.snapshot import Digest, RequestView
from sayso.protocol.wire import UserError
from sayso.ui.card.screen import CardScreen
from sayso.ui.digest.screen import DigestScreen
from sayso.ui.model import ModelApp
from sayso.ui.screens.base import View

# Someone who reacts to a new card this soon was watching, unless it has been too long for that.
JUST_CAME = 20.0
MAX_WATCHING = 600.0
_NEVER_TAKEN = ("ctrl+c", "ctrl+q", "ctrl+z")


class DigestOpener:
    """Takes the hub's digest, so that no other view shows it. At a bad moment, the board offers it."""

    def __init__(self, app: ModelApp, *, has_board: bool) -> None:
        self._app = app
        self._model = app.model
        self._has_board = has_board
        # On the wall clock, as the digest's times are.
        self._started = time.time()
        self._last_input: float | None = None
        self._handled_since = -math.inf  # snapshots hold a digest for a moment after it is taken
        self._return: tuple[CardScreen, str] | None = None  # after this card, to this item

    def sync(self) -> None:
        digest = self._new_digest()
        if digest and digest.since < self._started:
            self._handle(digest, may_open=self._last_input is None, has_taken_key=False)
        if self._return and self._return[0] not in self._app.screen_stack:
            cursor = self._return[1]
            self._return = None
            self._app.push_screen(DigestScreen(self._show_request, cursor=cursor))

    def takes(self, event: events.Event) -> bool:
        """Whether this key or click has opened the digest, and so must do nothing else."""
        if isinstance(event, events.Key) and event.key in _NEVER_TAKEN:
            return False
        now = time.time()
        is_first = now - (self._last_input or self._started) >= self._model.config.value.away_after
        self._last_input = now
        digest = self._new_digest()
        return digest is not None and self._handle(digest, may_open=is_first, has_taken_key=True)

    def reopen(self) -> None:
        if digest := self._new_digest():
            self._take(digest)
        if self._model.digest:
            self._model.is_digest_unread = False
            self._app.push_screen(DigestScreen(self._show_request, is_asked_for=True))
        else:
            self._app.say("Nothing has happened while you were away.")

    def _new_digest(self) -> Digest | None:
        digest = self._model.snapshot.presence.digest
        return digest if digest and digest.since != self._handled_since else None

    def _handle(self, digest: Digest, *, may_open: bool, has_taken_key: bool) -> bool:
        """Returns whether it has opened."""
        if may_open and not (self._is_busy() or self._is_watching(digest)):
            self._take(digest)
            self._open(has_taken_key=has_taken_key)
            return True
        if self._has_board:
            self._take(digest)
            self._app.call_later(self._app.sync)
        else:
            self._handled_since = digest.since  # it stays with the hub, for another view
        return False

    def _is_busy(self) -> bool:
        screen = self._app.screen
        is_writing = isinstance(screen, View) and (screen.is_typing or screen.keeps_cards_away)
        return is_writing or self._model.guard.has_pending

    def _is_watching(self, digest: Digest) -> bool:
        screen = self._app.screen
        if not isinstance(screen, CardScreen):
            return False
        waited = self._model.waited(screen.request)
        return waited < JUST_CAME and waited < self._model.age(digest.since) < MAX_WATCHING

    def _take(self, digest: Digest) -> None:
        model = self._model
        self._handled_since = digest.since
        is_reading = self._return or any(isinstance(each, DigestScreen) for each in self._app.screen_stack)
        if model.digest and (model.is_digest_unread or is_reading):
            digest = digests.combine([model.digest, digest])
        model.digest = digest
        model.is_digest_unread = True
        self._app.run_worker(self._clear_in_hub())

    async def _clear_in_hub(self) -> None:
        try:
            await self._model.link.send(ClearDigest())
        except UserError:
            self._handled_since = -math.inf  # it goes on growing there, so it must be taken again

    def _open(self, *, has_taken_key: bool) -> None:
        self._model.is_digest_unread = False
        self._return = None
        if isinstance(self._app.screen, DigestScreen):
            self._app.pop_screen()
        covers_answer = has_taken_key and isinstance(self._app.screen, CardScreen)
        self._app.push_screen(DigestScreen(self._show_request, covers_answer=covers_answer))

    def _show_request(self, request: RequestView) -> None:
        if card := self.uncover_card(cursor=request.session_key):
            card.choose_request(request)
        else:
            self._app.show_card(request.id)

    def uncover_card(self, cursor: str = "") -> CardScreen | None:
        """Go back to a card beneath the digest, which may hold half an answer. The digest then returns."""
        stack = self._app.screen_stack
        card = next((each for each in stack if isinstance(each, CardScreen)), None)
        if card is None or not any(isinstance(each, DigestScreen) for each in stack[stack.index(card) :]):
            return None
        while self._app.screen is not card:
            self._app.pop_screen()
        self._return = (card, cursor)
        return card
