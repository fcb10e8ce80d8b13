"""The bell, the title and the notifications that a terminal shows. They are bytes, so they cross SSH."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

import anyio

from sayso.alerts import alert_text
from sayso.alerts.senders import escape_sequences
from sayso.protocol.alerts import Alert, AlertMethod, Preferences
from sayso.tmux import clients
from sayso.tmux.clients import Client, Forwarding
from sayso.tmux.server import own_pane, own_server


class _Route(NamedTuple):
    """The tmux client that the user is at, if any, and which of this process's output reaches it."""

    client: Client | None = None
    forwarding: Forwarding = Forwarding()


def _find_route(server: str, pane: str | None) -> _Route:
    terminals = clients.terminals(server)
    if not terminals:
        return _Route()
    last_used = terminals[0]
    if not pane:
        return _Route(last_used)
    return _Route(last_used, clients.forwarding(server, pane, last_used))


def _own_terminal_names() -> str:
    """What the environment says of this process's terminal."""
    names = [os.environ.get(variable, "") for variable in ("TERM", "TERM_PROGRAM", "LC_TERMINAL")]
    names += [variable for variable in ("VTE_VERSION", "KONSOLE_VERSION") if variable in os.environ]
    return " ".join(names)


class Terminal:
    """The terminal that this process writes to. In tmux, the user is at the client that was used last."""

    def __init__(self, write: Callable[[str], object] | None) -> None:
        """`write` is None if the process has no terminal of its own."""
        self._write = write
        self._title = ""
        self._client_with_title: Client | None = None  # one whose title was set directly
        self._title_lock = anyio.Lock()

    async def is_unattended(self) -> bool:
        """Whether this process is in a tmux that no terminal is attached to."""
        server = own_server()
        if server is None:
            return False
        return not await anyio.to_thread.run_sync(clients.terminals, server, abandon_on_cancel=True)

    async def sound(self, alerts: Sequence[Alert], preferences: Preferences) -> None:
        """Ring the bell and show a notification, as far as the user has chosen them."""
        should_ring = any(preferences.wants(AlertMethod.BELL, alert) for alert in alerts)
        to_show = [alert for alert in alerts if preferences.wants(AlertMethod.TERMINAL, alert)]
        if not (should_ring or to_show):
            return
        route = await self._route(alerts)
        if should_ring:
            self._ring(route)
        if to_show:
            self._notify(route, to_show, preferences)

    async def show_title(self, alerts: Sequence[Alert]) -> None:
        """Name the alerts in the title. With none, the title comes back as it was."""
        async with self._title_lock:
            title = alert_text.title(alerts)
            if title == self._title:
                return
            if not title:
                self.restore_title()
                return
            route = await self._route(alerts)
            self.restore_title()
            self._title = title
            sequence = escape_sequences.set_title(title)
            self._write_own(sequence)
            if route.client and not route.forwarding.title:
                self._client_with_title = route.client
                route.client.write(sequence)

    def restore_title(self) -> None:
        if self._title:
            self._write_own(escape_sequences.RESTORE_TITLE)
        if self._client_with_title:
            self._client_with_title.write(escape_sequences.RESTORE_TITLE)
        self._title = ""
        self._client_with_title = None

    async def _route(self, alerts: Sequence[Alert]) -> _Route:
        server = own_server()
        pane = own_pane()
        if self._write is None:
            # With no terminal of its own, the agent's tmux is the way to one.
            server = next((alert.tmux for alert in alerts if alert.tmux), server)
            pane = None
        if not server:
            return _Route()
        return await anyio.to_thread.run_sync(_find_route, server, pane, abandon_on_cancel=True)

    def _write_own(self, sequence: str) -> None:
        if self._write:
            self._write(sequence)

    def _ring(self, route: _Route) -> None:
        self._write_own(escape_sequences.BELL)
        if route.client and not route.forwarding.bell:
            route.client.write(escape_sequences.BELL)

    def _notify(self, route: _Route, alerts: Sequence[Alert], preferences: Preferences) -> None:
        client = route.client
        names = client.terminal_names if client else _own_terminal_names()
        osc = escape_sequences.osc_for(names) if preferences.osc == "auto" else preferences.osc
        message = alert_text.message(alerts, details=preferences.details)
        sequence = escape_sequences.notification(message, osc)

        # The terminal may itself be a tmux, perhaps at the other end of SSH.
        terminal_is_tmux = names.startswith(("tmux", "screen")) or " tmux" in names
        in_tmux_without_client = client is None and own_server() is not None
        if terminal_is_tmux or in_tmux_without_client:
            sequence = escape_sequences.through_tmux(sequence)

        if client is None:
            self._write_own(sequence)
        elif route.forwarding.passthrough:
            self._write_own(escape_sequences.through_tmux(sequence))
        else:
            client.write(sequence)
