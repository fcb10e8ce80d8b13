"""Taking the user to an agent. This is the view's work, since the user's terminal is here."""

import os
import re
import shlex

import anyio

from sayso.hub.remote.ssh import FULLER_PATH
from sayso.protocol.commands import Release
from sayso.protocol.snapshot import SessionView
from sayso.system import desktop
from sayso.tmux import clients, windows
from sayso.tmux.server import TmuxError, is_pane, own_server
from sayso.ui.model import ModelApp

# A far host names the socket, and login shells differ in how they quote.
_PLAIN_PATH = re.compile(r"/[\w/.,:+=@ -]*")


def _over_ssh(host: str, socket: str, pane: str) -> list[str]:
    # Through a session of its own in the pane's group, which moves no other client and ends with this one.
    tmux = f"tmux -u -S {shlex.quote(socket)}"
    script = (
        f'{FULLER_PATH}; w=$({tmux} display-message -p -t {pane} "#{{window_index}}") && '
        f'{tmux} new-session -t {pane} ";" set-option destroy-unattached on ";" select-window -t ":$w" ";" '
        f'select-pane -t {pane} || {{ echo "Press Enter to close."; read line; }}'
    )
    return ["ssh", "-t", "--", host, shlex.join(["sh", "-c", script])]


def _to_pane(session: SessionView, pane: str, socket: str, client_name: str) -> None:
    attach = shlex.join(["tmux", "-S", socket, "attach", "-t", pane])
    if session.host:
        attach = shlex.join(["ssh", "-t", session.host, attach])
    server = own_server()
    if server is None:
        raise TmuxError(f"Sayso is not running in tmux. This gets you there: {attach}")
    client = clients.this_client(server, client_name)
    if session.host:
        windows.visit(server, client, session.host, _over_ssh(session.host, socket, pane))
    elif os.path.realpath(socket) == os.path.realpath(server):
        clients.go(server, client, pane)
    else:
        raise TmuxError(f"it is in another tmux server. This gets you there: {attach}")


async def go(app: ModelApp, session: SessionView) -> None:
    model = app.model
    try:
        if session.pane and session.tmux and is_pane(session.pane) and _PLAIN_PATH.fullmatch(session.tmux):
            await anyio.to_thread.run_sync(_to_pane, session, session.pane, session.tmux, model.tmux_client)
        elif session.pid and not session.host:
            await anyio.to_thread.run_sync(desktop.raise_window, session.pid)
            # Nothing tells the hub of an arrival outside tmux.
            for request in model.snapshot.requests:
                if request.session_key == session.key and request.prompt.is_hidden:
                    app.send(Release(id=request.id))
        else:
            raise TmuxError("it is in no known tmux pane")
    except desktop.NoWindow as cause:
        app.say(f"Cannot go to {session.project}: it is in no known tmux pane, and {cause}.", error=True)
    except TmuxError as cause:
        app.say(f"Cannot go to {session.project}: {cause}", error=True)
    else:
        app.note_visit(session)
