"""`sayso.tmux.clients.terminals`, for async callers."""

import anyio

from sayso.tmux import clients


async def attached(server: str) -> list[clients.Client]:
    return await anyio.to_thread.run_sync(clients.terminals, server, abandon_on_cancel=True)
