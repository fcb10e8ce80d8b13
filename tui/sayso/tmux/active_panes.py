"""Whether the user is in a session's pane."""

import anyio

from sayso.core.events import Process
from sayso.core.session import Session
from sayso.tmux import clients


class ActivePanes:
    """The panes that the user is in. Each tmux server is asked once, so make a new one for each round."""

    def __init__(self) -> None:
        self._by_server: dict[str, set[str]] = {}

    async def include(self, session: Session | None, process: Process | None = None) -> bool:
        """`process` chooses among the panes of a session that is open in several."""
        if session is None:
            return False
        _process, pane, server = session.place(process) if process else session.main_place()
        if not (pane and server):
            return False
        if server not in self._by_server:
            self._by_server[server] = await anyio.to_thread.run_sync(clients.panes_in_use, server)
        return pane in self._by_server[server]
