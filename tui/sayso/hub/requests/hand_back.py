"""Releasing what hides an agent's own prompt, once the user is in that pane or no view is left."""

import anyio

from sayso.core.request import Request
from sayso.hub.hub import Hub

_EVERY = 0.4


def _hiding(hub: Hub) -> list[Request]:
    return [request for request in hub.board.requests.values() if request.prompt.is_hidden]


async def run(hub: Hub) -> None:
    while True:
        await hub.until(lambda: _hiding(hub))
        await anyio.sleep(_EVERY)
        asked: dict[str, set[str]] = {}
        for request in _hiding(hub):
            if (why := await hub.reason_not_to_hide(request.session, asked)) and request.held:
                hub.board.release(request, "sayso", why)
