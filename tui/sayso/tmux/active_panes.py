"""Whether the user is in a session's pane."""

import anyio

from sayso.core.session import Session
from sayso.tmux import clients


class ActivePanes:
    """The panes that the user is in. Each tmux server is asked once, so make a new one for each round."""

    def __init__(self) -> None:
        self._by_server: dict[str, set[str]] = {}

    async def include(self, session: Session | None) -> bool:
        if session is None or not (session.facts.pane and session.facts.tmux):
            return False
        server = session.facts.tmux
        if server not in self._by_server:
            self._by_server[server] = await anyio.to_thread.run_sync(clients.panes_in_use, server)
        return session.facts.pane in self._by_server[server]
