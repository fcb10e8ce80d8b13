"""The terminals that are attached to a tmux server."""

import contextlib
import os
from dataclasses import dataclass

from sayso.alerts.senders import programs

_PATIENCE = 3.0
_CLIENT = (
    "#{client_activity}\t#{client_tty}\t#{session_id}\t#{window_id}\t#{client_termname} #{client_termtype}"
)
_PANE = (
    "#{session_id}\t#{window_id}\t#{allow-passthrough}\t#{set-titles}\t#{window_zoomed_flag}#{pane_active}"
)


@dataclass(frozen=True, slots=True)
class Client:
    used: int
    tty: str
    session: str
    window: str
    kind: str  # its TERM, and what it calls itself

    def write(self, sequence: str) -> None:
        """Past tmux, which forwards nothing from a pane that is out of sight."""
        with contextlib.suppress(OSError):
            device = os.open(self.tty, os.O_WRONLY | os.O_NOCTTY | os.O_NONBLOCK)
            try:
                os.write(device, sequence.encode())
            finally:
                os.close(device)


@dataclass(frozen=True, slots=True)
class Reach:
    """Which of a pane's output gets through to a client."""

    bell: bool = False
    passthrough: bool = False
    title: bool = False


async def _tmux(server: str, *args: str) -> str:
    return await programs.run("tmux", ["tmux", "-u", "-S", server, *args], _PATIENCE, read=True)


async def attached(server: str) -> list[Client]:
    """The one that was used last comes first. One in control mode speaks a protocol, and is left out."""
    try:
        listed = await _tmux(server, "list-clients", "-F", f"#{{?client_control_mode,,{_CLIENT}}}")
    except programs.Undelivered:
        return []
    rows = (line.split("\t", 4) for line in listed.splitlines())
    clients = (Client(int(row[0]), *row[1:]) for row in rows if len(row) == 5 and row[0].isdigit() and row[1])
    return sorted(clients, key=lambda client: -client.used)


async def reach(server: str, pane: str, client: Client) -> Reach:
    try:
        shown = await _tmux(server, "display-message", "-p", "-t", pane, _PANE)
        session, window, passthrough, titles, zoom = shown.rstrip("\n").split("\t")
    except (programs.Undelivered, ValueError):
        return Reach()
    # Before 3.3 there was no such option, and it was on.
    in_sight = window == client.window and zoom != "10" and passthrough not in ("0", "off")
    return Reach(
        bell=session == client.session or window == client.window,
        passthrough=in_sight or (passthrough == "all" and session == client.session),
        title=titles in ("1", "on"),
    )


async def display(server: str, text: str) -> None:
    """Show a message on every client. Raises Undelivered."""
    # tmux expands it as a time and as a format, and draws what is left of "#[" as a style. A final
    # semicolon would end the command.
    literal = text.replace("%", "%%").replace("#[", "# [").replace("#", "##") + " "
    for client in await attached(server):
        await _tmux(server, "display-message", "-c", client.tty, "-d", "5000", "--", literal)
