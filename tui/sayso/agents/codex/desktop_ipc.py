"""The desktop app's local socket: JSON frames with a length prefix, through a router between its clients."""

import contextlib
import uuid
from collections.abc import Callable
from functools import partial
from typing import Any

import anyio
from anyio.abc import ByteStream
from anyio.streams.buffered import BufferedByteReceiveStream

from sayso.agents.codex.connection import CONNECTION_LOST, MAX_MESSAGE_BYTES, PendingReplies, Rejected
from sayso.core import jsonio
from sayso.core.jsonio import Json, table, text

_SEND_TIMEOUT = 5.0
_LENGTH_BYTES = 4
_STREAM_ERRORS = (anyio.BrokenResourceError, anyio.ClosedResourceError)


class Router:
    """A connection to the app's router. Every method raises OSError if it fails."""

    def __init__(self, stream: ByteStream) -> None:
        self._stream = stream
        self._replies = PendingReplies()
        self._send_lock = anyio.Lock()
        self._client_id = "initializing-client"

    async def initialize(self) -> None:
        reply = await self.request("initialize", {"clientType": "sayso"}, version=0)
        self._client_id = text(table(reply, "result"), "clientId")
        if not self._client_id:
            raise Rejected("it gave no client id")

    async def request(self, method: str, params: Json, *, to: str = "", version: int = 1) -> Json:
        request_id = str(uuid.uuid4())
        message = self._envelope("request", method, params, version=version)
        message["requestId"] = request_id
        if to:
            message["targetClientId"] = to
        reply = await self._replies.send_and_wait(request_id, partial(self._send, message))
        if text(reply, "resultType") != "success":
            raise Rejected(text(reply, "error") or "the app refused it")
        return reply

    async def broadcast(self, method: str, params: Json, *, to: str) -> None:
        message = self._envelope("broadcast", method, params, version=1)
        message["targetClientIds"] = [to]
        await self._send(message)

    async def read(self, on_broadcast: Callable[[Json], None]) -> None:
        """Pass on broadcasts until the connection is lost."""
        stream = BufferedByteReceiveStream(self._stream)
        try:
            with contextlib.suppress(anyio.IncompleteRead, *_STREAM_ERRORS):
                while True:
                    size = int.from_bytes(await stream.receive_exactly(_LENGTH_BYTES), "little")
                    if not 0 < size <= MAX_MESSAGE_BYTES:
                        break
                    message = jsonio.load_object(await stream.receive_exactly(size)) or {}
                    await self._dispatch(message, on_broadcast)
        finally:
            self._replies.fail_all()
        raise ConnectionError(CONNECTION_LOST)

    async def _dispatch(self, message: Json, on_broadcast: Callable[[Json], None]) -> None:
        kind = text(message, "type")
        request_id = message.get("requestId")
        if kind == "response":
            self._replies.resolve(request_id, message)
        elif kind == "broadcast":
            on_broadcast(message)
        elif kind == "client-discovery-request":
            # The router makes the app wait until every client has answered.
            refusal = {"canHandle": False}
            await self._send(
                {"type": "client-discovery-response", "requestId": request_id, "response": refusal}
            )

    def _envelope(self, kind: str, method: str, params: Json, *, version: int) -> dict[str, Any]:
        return {
            "type": kind,
            "sourceClientId": self._client_id,
            "method": method,
            "version": version,
            "params": params,
        }

    async def _send(self, message: Json) -> None:
        body = jsonio.dumps(message)
        async with self._send_lock:
            # Half a frame would garble all that follow, so it is sent whole or the connection is closed.
            with anyio.move_on_after(_SEND_TIMEOUT, shield=True), contextlib.suppress(*_STREAM_ERRORS):
                await self._stream.send(len(body).to_bytes(_LENGTH_BYTES, "little") + body)
                return
            await self._stream.aclose()
        raise ConnectionError(CONNECTION_LOST)
