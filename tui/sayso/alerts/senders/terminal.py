"""The bell, the title and the notifications that a terminal shows. They are bytes, so they cross SSH."""

import base64
import os
import re
import secrets
from collections.abc import Callable, Sequence

import anyio

from sayso.alerts import alert_text, tmux_clients
from sayso.alerts.alert_text import Message
from sayso.alerts.tmux_clients import Client, Reach
from sayso.protocol.alerts import Alert, AlertMethod, Preferences
from sayso.tmux.server import own_server

_BELL = "\a"
_SAVE_TITLE = "\x1b[22;2t"
# Emptied first, for a terminal that saves no titles.
_RESTORE_TITLE = "\x1b]2;\x1b\\\x1b[23;2t"
_LONGEST = 600


def protocol(kind: str) -> str:
    """The notification that a terminal takes, from its names. Most of the rest take OSC 9."""
    if "kitty" in kind.lower():
        return "99"
    return "777" if re.search("foot|rxvt|wezterm|ghostty|konsole|contour|warp|vte", kind.lower()) else "9"


def notification(message: Message, osc: str) -> str:
    # Each ends in ST, since a terminal that does not know the sequence may ring for a BEL.
    if osc == "99":
        name = secrets.token_hex(4)
        title, body = (
            base64.b64encode(alert_text.cut(text, _LONGEST).encode()).decode()
            for text in (message.title, message.body)
        )
        return f"\x1b]99;i={name}:d=0:e=1;{title}\x1b\\\x1b]99;i={name}:p=body:e=1;{body}\x1b\\"
    # A semicolon divides the fields, and after a leading number makes OSC 9 another command.
    title, body = (
        alert_text.cut(text, _LONGEST).replace(";", ",") for text in (message.title, message.brief)
    )
    return f"\x1b]777;notify;{title};{body}\x1b\\" if osc == "777" else f"\x1b]9;{title}: {body}\x1b\\"


def for_tmux(sequence: str) -> str:
    return "\x1bPtmux;" + sequence.replace("\x1b", "\x1b\x1b") + "\x1b\\"


def _own_kind() -> str:
    names = " ".join(os.environ.get(name, "") for name in ("TERM", "TERM_PROGRAM", "LC_TERMINAL"))
    return names + "".join(f" {name}" for name in ("VTE_VERSION", "KONSOLE_VERSION") if name in os.environ)


class Terminal:
    """The terminal that this process writes to. In tmux, the user is at the client that was used last."""

    def __init__(self, write: Callable[[str], object] | None) -> None:
        self._write = write
        self._title = ""
        self._titled: Client | None = None
        self._titling = anyio.Lock()

    async def _user(self, alerts: Sequence[Alert]) -> tuple[Client | None, Reach]:
        server, pane = own_server(), os.environ.get("TMUX_PANE")
        if self._write is None:
            # With no terminal of its own, the agent's tmux is the way to one.
            server, pane = next((alert.tmux for alert in alerts if alert.tmux), server), None
        clients = await tmux_clients.attached(server) if server else []
        if not (server and clients):
            return None, Reach()
        return clients[0], await tmux_clients.reach(server, pane, clients[0]) if pane else Reach()

    async def is_unattended(self) -> bool:
        server = own_server()
        return server is not None and not await tmux_clients.attached(server)

    def _send(self, sequence: str) -> None:
        if self._write:
            self._write(sequence)

    async def sound(self, alerts: Sequence[Alert], preferences: Preferences) -> None:
        rings = any(preferences.wants(AlertMethod.BELL, alert) for alert in alerts)
        shown = [alert for alert in alerts if preferences.wants(AlertMethod.TERMINAL, alert)]
        if not (rings or shown):
            return
        client, reach = await self._user(alerts)
        if rings:
            self._send(_BELL)
            if client and not reach.bell:
                client.write(_BELL)
        if not shown:
            return
        kind = client.kind if client else _own_kind()
        osc = protocol(kind) if preferences.osc == "auto" else preferences.osc
        sequence = notification(alert_text.message(shown, details=preferences.details), osc)
        # The terminal is itself a tmux, perhaps at the other end of SSH.
        if kind.startswith(("tmux", "screen")) or " tmux" in kind or (not client and own_server()):
            sequence = for_tmux(sequence)
        if client and not reach.passthrough:
            client.write(sequence)
        else:
            self._send(for_tmux(sequence) if client else sequence)

    async def show_title(self, alerts: Sequence[Alert]) -> None:
        """Name what stands in the title. With nothing left, the title comes back as it was."""
        async with self._titling:
            if (title := alert_text.title(alerts)) == self._title:
                return
            client, reach = await self._user(alerts) if title else (None, Reach())
            self.restore_title()
            if title:
                # tmux may use a pane's title in formats of the user's.
                sequence = f"{_SAVE_TITLE}\x1b]2;{title.replace('#', '＃')}\x1b\\"
                self._title, self._titled = title, None if reach.title else client
                self._send(sequence)
                if self._titled:
                    self._titled.write(sequence)

    def restore_title(self) -> None:
        if self._title:
            self._send(_RESTORE_TITLE)
        if self._titled:
            self._titled.write(_RESTORE_TITLE)
        self._title, self._titled = "", None
