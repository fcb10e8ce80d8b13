"""JSON-RPC with Codex's daemon or a server like it, over a WebSocket on this machine."""

import contextlib
import itertools
import logging
from collections.abc import AsyncIterator, Callable
from functools import partial
from pathlib import Path

import anyio
from websockets.asyncio import client as websocket_client
from websockets.asyncio.client import ClientConnection
from websockets.exceptions import WebSocketException

from sayso import __version__
from sayso.agents.codex.connection import CONNECTION_LOST, MAX_MESSAGE_BYTES, PendingReplies, Rejected
from sayso.agents.codex.listeners import Address, as_option
from sayso.core import jsonio
from sayso.core.jsonio import Json, table, text

# These are the bulk of what a subscriber is sent, and Sayso uses none of them.
_UNWANTED_NOTIFICATIONS = (
    "item/agentMessage/delta",
    "item/commandExecution/outputDelta",
    "item/fileChange/outputDelta",
    "item/fileChange/patchUpdated",
    "item/plan/delta",
    "item/reasoning/summaryTextDelta",
    "item/reasoning/textDelta",
    "turn/diff/updated",
)


class AppServer:
    """A connection to the daemon. Every method raises OSError if it fails."""

    def __init__(self, socket: ClientConnection) -> None:
        self._socket = socket
        self._replies = PendingReplies()
        self._request_numbers = itertools.count()

    async def initialize(self) -> None:
        client = {"name": "sayso", "title": "Sayso", "version": __version__}
        # Without the experimental API, a request does not list its decisions.
        capabilities = {"experimentalApi": True, "optOutNotificationMethods": _UNWANTED_NOTIFICATIONS}
        await self.call("initialize", clientInfo=client, capabilities=capabilities)
        await self._send({"method": "initialized"})

    async def call(self, method: str, **params: object) -> Json:
        request_id = f"sayso-{next(self._request_numbers)}"
        send = partial(self._send, {"id": request_id, "method": method, "params": params})
        reply = await self._replies.send_and_wait(request_id, send)
        if "error" in reply:
            raise Rejected(text(table(reply, "error"), "message") or "Codex refused it")
        return table(reply, "result")

    async def answer(self, request_id: object, result: Json) -> None:
        await self._send({"id": request_id, "result": result})

    async def read(self, on_message: Callable[[Json], None]) -> None:
        """Pass on requests and notifications until the connection is lost."""
        try:
            while True:
                message = jsonio.load_object(await self._socket.recv(decode=False)) or {}
                if "method" in message:
                    on_message(message)
                else:
                    self._replies.resolve(message.get("id"), message)
        except WebSocketException:
            raise ConnectionError(CONNECTION_LOST) from None
        finally:
            self._replies.fail_all()

    async def _send(self, message: Json) -> None:
        try:
            await self._socket.send(jsonio.dumps(message), text=True)
        except WebSocketException:
            raise ConnectionError(CONNECTION_LOST) from None


@contextlib.asynccontextmanager
async def connect(address: Address) -> AsyncIterator[AppServer]:
    # The library's log would quote frames, which hold content.
    silent_logger = logging.Logger(__name__, logging.CRITICAL + 1)
    if isinstance(address, Path):
        # It is a symlink, whose own path may be too long for a socket.
        path = await anyio.to_thread.run_sync(address.resolve, abandon_on_cancel=True)
        open_socket = partial(websocket_client.unix_connect, str(path))
    else:
        open_socket = partial(websocket_client.connect, as_option(address), proxy=None)
    try:
        socket = await open_socket(
            max_size=MAX_MESSAGE_BYTES,
            compression=None,
            ping_interval=None,
            logger=silent_logger,
        )
    except (WebSocketException, EOFError):
        raise ConnectionError("it is not Codex's daemon") from None
    try:
        yield AppServer(socket)
    finally:
        socket.transport.abort()
