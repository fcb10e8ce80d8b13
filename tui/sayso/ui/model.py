"""What the screens share: the latest snapshot, the link, the config and the keys."""

import time
from collections import deque
from typing import TYPE_CHECKING, cast

from textual.app import App
from textual.dom import DOMNode

from sayso.client.link import Link
from sayso.config import config_file
from sayso.config.keymap import Keymap
from sayso.protocol.command import Command
from sayso.protocol.commands import MarkSeen
from sayso.protocol.snapshot import Notice, RequestView, SessionView, Snapshot
from sayso.ui.key_guard import KeyGuard
from sayso.ui.render.palette import PALETTES, Palette

if TYPE_CHECKING:
    from sayso.config.companion_files import Companion


class Model:
    def __init__(self, link: Link, *, caption: str = "", passing: bool = False, client: str = "") -> None:
        self.passing = passing  # a popup or a companion, which sounds no alerts
        self.client = client  # the tmux client that it was opened on, if that is known
        self.link = link
        self.caption = caption
        self.guard = KeyGuard()
        self.config = config_file.watch()
        self.snapshot = Snapshot()
        self.loaded = False
        self.few_colours = False
        self.peeking = False
        self._companion: tuple[str, Companion | None] = "off", None
        # Requests that have had their turn on screen, and so do not open the card by themselves.
        self.presented: set[str] = set()
        # The latest toasts. A card shows them in its foot, where they cover nothing.
        self.said: deque[Notice] = deque(maxlen=3)
        self._received = time.monotonic()

    def receive(self, snapshot: Snapshot) -> None:
        self.snapshot, self._received, self.loaded = snapshot, time.monotonic(), True
        self.presented &= {request.id for request in snapshot.requests}

    @property
    def palette(self) -> Palette:
        return PALETTES[self.config.value.theme + "-16" * self.few_colours]

    def companion(self) -> "Companion | None":
        """The one for the board's header. Raises TomlError, once, if its file is broken."""
        if (name := self.config.value.companion) != self._companion[0]:
            from sayso.config import companion_files

            self._companion = name, None
            if name != "off":
                self._companion = name, companion_files.load(name)
        return self._companion[1]

    @property
    def keymap(self) -> Keymap:
        return Keymap(self.config.value.keys)

    def age(self, since: float) -> float:
        return self.snapshot.wall + time.monotonic() - self._received - since

    def until(self, deadline: float) -> float:
        return deadline - (self.snapshot.monotonic + time.monotonic() - self._received)

    def session(self, key: str | None) -> SessionView | None:
        return next((session for session in self.snapshot.sessions if session.key == key), None)

    def request(self, request_id: str) -> RequestView | None:
        return next((request for request in self.snapshot.requests if request.id == request_id), None)


class ModelApp(App[None]):
    model: Model

    def show_card(self, request_id: str | None = None) -> None:
        raise NotImplementedError

    def sync(self) -> None:
        raise NotImplementedError

    def send(self, command: Command[None] | str) -> None:
        raise NotImplementedError

    def go_to(self, session_key: str) -> None:
        raise NotImplementedError

    def arrived(self, session: SessionView) -> None:
        """The user has gone to this session's pane."""
        self.mark_seen(session)

    def mark_seen(self, session: SessionView) -> None:
        if session.turn_ended and not session.cut_off:
            self.send(MarkSeen(**session.address))

    def toggle_mute(self) -> None:
        raise NotImplementedError

    def show_help(self) -> None:
        raise NotImplementedError

    def say(self, text: str, *, error: bool = False) -> None:
        raise NotImplementedError


def app_of(node: DOMNode) -> ModelApp:
    return cast(ModelApp, node.app)
