"""Taking the user to an agent. This is the view's work, since the user's terminal is here."""

import os
import re
import shlex

import anyio

from sayso.config import hosts_file
from sayso.protocol.commands import Release
from sayso.protocol.snapshot import SessionView
from sayso.system import desktop
from sayso.system.remote_shell import Host
from sayso.tmux import attach, clients, windows
from sayso.tmux.server import TmuxError, is_pane, own_server
from sayso.ui.model import ModelApp

# The socket's path may come from another host, and login shells differ in how they quote.
_SAFE_PATH = re.compile(r"/[\w/.,:+=@ -]*")
_NO_PANE = "it is in no known tmux pane"


async def go(app: ModelApp, session: SessionView) -> None:
    """Go to the session's tmux pane, or else raise its desktop window. A failure becomes a toast."""
    pane = session.pane or ""
    socket = session.tmux or ""
    try:
        if is_pane(pane) and _SAFE_PATH.fullmatch(socket):
            await anyio.to_thread.run_sync(_go_to_pane, session.host, socket, pane, app.model.tmux_client)
        elif session.attach_command and not session.host:
            await anyio.to_thread.run_sync(_attach, session, app.model.tmux_client)
        elif session.pid and not session.host:
            await anyio.to_thread.run_sync(desktop.raise_window, session.pid)
            _release_hidden_prompts(app, session)
        else:
            raise TmuxError(_NO_PANE)
    except desktop.NoWindow as error:
        app.say(f"Cannot go to {session.project}: {_NO_PANE}, and {error}.", error=True)
    except TmuxError as error:
        app.say(f"Cannot go to {session.project}: {error}", error=True)
    else:
        app.note_visit(session)


def _release_hidden_prompts(app: ModelApp, session: SessionView) -> None:
    """The hub does this itself when the user enters a tmux pane, but cannot see a desktop window."""
    for request in app.model.requests_of(session.key):
        if request.prompt.is_hidden:
            app.send(Release(id=request.id))


def _attach(session: SessionView, client_name: str) -> None:
    """Open a window for a session that a daemon runs, and no pane shows."""
    server = own_server()
    if server is None:
        raise TmuxError(f"{_NO_PANE}. This gets you there: {shlex.join(session.attach_command)}")
    client = clients.this_client(server, client_name)
    command = attach.staying_on_failure(session.project, session.attach_command)
    windows.new_window(server, client, session.project, session.cwd, command)


def _host(name: str) -> Host:
    """A host's command is read from its file, and never taken from a snapshot."""
    listed = hosts_file.read()
    if listed.problems and name not in listed.commands:
        raise TmuxError(listed.problems[0])  # its name alone would be given to ssh
    return listed.host(name)


def _go_to_pane(host_name: str | None, socket: str, pane: str, client_name: str) -> None:
    host = _host(host_name) if host_name else None
    advice = f"This gets you there: {attach.command_to_type(host, socket, pane)}"
    server = own_server()
    if server is None:
        raise TmuxError(f"Sayso is not running in tmux. {advice}")
    client = clients.this_client(server, client_name)
    if host:
        windows.visit(server, client, host.name, attach.visit_command(host, socket, pane))
    elif os.path.realpath(socket) == os.path.realpath(server):
        clients.go(server, client, pane)
    else:
        raise TmuxError(f"it is in another tmux server. {advice}")
