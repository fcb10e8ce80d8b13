"""The client's end of a control connection: to the hub on this machine, or through SSH to another."""

import contextlib
import itertools
from collections.abc import Callable
from typing import Any

import anyio
from anyio.abc import ByteReceiveStream, ByteSendStream

from sayso.core import jsonio, typed_json
from sayso.protocol import wire
from sayso.protocol.snapshot import Snapshot
from sayso.protocol.wire import OtherVersion

LOST = (
    anyio.BrokenResourceError,
    anyio.ClosedResourceError,
    anyio.IncompleteRead,
    anyio.DelimiterNotFound,
    OSError,
)
_TICK = 1.0
_PATIENCE = 10.0


class Remote:
    def __init__(self, receiving: ByteReceiveStream, sending: ByteSendStream) -> None:
        self.moving = False  # the hub has quit, and told its requests to come back to the next
        self.silent = False
        self._receiving = receiving
        self._sending = sending
        self._lock = anyio.Lock()
        self._numbers = itertools.count(1)
        self._pending: dict[int, tuple[anyio.Event, dict[str, Any]]] = {}
        self._quiet_for = 0.0
        self._rest = b""

    async def _send(self, message: jsonio.Json) -> None:
        async with self._lock:
            await self._sending.send(jsonio.dumps(message) + b"\n")

    async def call(self, message: jsonio.Json) -> object:
        """Raises UserError. Nothing is ever sent twice."""
        number = next(self._numbers)
        answered, reply = self._pending[number] = anyio.Event(), {}
        try:
            with contextlib.suppress(*LOST), anyio.move_on_after(_PATIENCE):
                await self._send({**message, "seq": number})
                await answered.wait()
        finally:
            del self._pending[number]
        if not reply.get("ok"):
            raise wire.UserError(jsonio.text(reply, "error") or "no reply came; it may not have got through")
        return reply.get("result")

    async def watch(
        self,
        opening: list[dict[str, object]],
        show: Callable[[Snapshot], object],
        attended: Callable[[], bool] = lambda: True,
    ) -> None:
        """Pass on snapshots until the hub hangs up or falls silent. Raises OtherVersion."""
        understood = True

        async def ping() -> None:
            with contextlib.suppress(*LOST):
                async with self._lock:
                    await self._sending.send(wire.CONTROL)
                for message in opening:
                    await self._send(message)
                while True:
                    await self._send({"op": "ping", "attended": attended()})
                    await anyio.sleep(wire.PING_EVERY)

        async def give_up() -> None:
            # Counted in steps, so that a suspension of our own does not count against the hub.
            while self._quiet_for < wire.SILENCE:
                await anyio.sleep(_TICK)
                self._quiet_for += _TICK
            self.silent = True
            tasks.cancel_scope.cancel()

        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(ping)
                tasks.start_soon(give_up)
                with contextlib.suppress(*LOST):
                    while understood:
                        understood = self._take(await self._line(), show)
                tasks.cancel_scope.cancel()
        finally:
            for answered, _ in self._pending.values():
                answered.set()
        if not understood:
            raise OtherVersion

    async def _line(self) -> bytes:
        """Each piece counts as a sign of life, since a large reply over a slow link takes its time."""
        pieces, size = [], 0
        while size < wire.MAX_REPLY:
            try:
                chunk = self._rest or await self._receiving.receive()
            except anyio.EndOfStream:
                raise anyio.IncompleteRead from None
            piece, found, self._rest = chunk.partition(b"\n")
            self._quiet_for, size = 0.0, size + len(piece)
            pieces.append(piece)
            if found:
                return b"".join(pieces)
        raise anyio.DelimiterNotFound(size)

    def _take(self, line: bytes, show: Callable[[Snapshot], object]) -> bool:
        message = jsonio.load_object(line) or {}
        self.moving = self.moving or "moving" in message
        if "snapshot" in message:
            try:
                snapshot = typed_json.build(Snapshot, message["snapshot"])
            except ValueError:
                return False
            show(snapshot)
        elif pending := self._pending.get(int(jsonio.number(message, "seq"))):
            pending[1].update(message)
            pending[0].set()
        return True
