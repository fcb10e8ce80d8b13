"""One control connection: a script's commands, or a view that watches."""

import contextlib
import math
from collections.abc import Callable

import anyio
from anyio.streams.buffered import BufferedByteStream

from sayso.config.config_file import parse_host
from sayso.core import jsonio
from sayso.hub import caller_check, commands
from sayso.hub.hub import Hub
from sayso.hub.viewers import Viewer
from sayso.protocol import wire

_SILENT_CLIENT = 60.0
_MOST_AT_ONCE = 64


class _Control:
    def __init__(self, hub: Hub, stream: BufferedByteStream, pid: int, viewer: Viewer) -> None:
        self._hub = hub
        self._stream = stream
        self._pid = pid
        self._viewer = viewer
        self._sending = anyio.Lock()
        self._slots = anyio.Semaphore(_MOST_AT_ONCE)
        self._pinged = False

    async def _send(self, message: dict[str, object]) -> None:
        async with self._sending:
            await self._stream.send(jsonio.dumps(message) + b"\n")

    async def _watch(self, own: bool) -> None:
        async for snapshot in self._hub.snapshots(own=own):
            await self._send({"snapshot": snapshot})

    async def _answer(self, message: jsonio.Json) -> None:
        try:
            result = (
                None if message.get("op") == "ping" else await commands.run(self._hub, message, self._pid)
            )
            reply = {"ok": True, "result": result}
        except wire.UserError as refusal:
            reply = {"ok": False, "error": str(refusal)}
        finally:
            self._slots.release()
        await self._send({"seq": message.get("seq"), **reply})

    def _join(self, message: jsonio.Json) -> None:
        viewer, hosts = self._viewer, message.get("hosts")
        viewer.watching, viewer.heir = True, bool(message.get("heir"))
        if hosts and isinstance(hosts, list):
            try:
                caller_check.require_person(self._hub.board, self._pid)
                viewer.hosts = tuple(map(parse_host, hosts))
            except (wire.UserError, ValueError) as refusal:
                self._hub.notice(str(refusal))
        self._hub.viewers.add(viewer)
        self._hub.touch()

    async def _next(self) -> jsonio.Json | None:
        # A view that pings is gone once it stops; a script that only watches may stay silent.
        patience = 2 * wire.SILENCE if self._pinged else math.inf if self._viewer.watching else _SILENT_CLIENT
        with anyio.fail_after(patience):
            await self._slots.acquire()
            return jsonio.load_object(await self._stream.receive_until(b"\n", wire.MAX_COMMAND))

    async def run(self) -> None:
        async with anyio.create_task_group() as watching:
            # A client may close its sending side and still read the replies.
            async with anyio.create_task_group() as answering:
                with contextlib.suppress(anyio.IncompleteRead):
                    while True:
                        message = await self._next()
                        op = message and message.get("op")
                        if message is None:
                            self._slots.release()
                            await self._send(
                                {"ok": False, "error": "a command is one JSON object on one line"}
                            )
                        elif op == "watch":
                            self._slots.release()
                            if not self._viewer.watching:
                                self._join(message)
                                watching.start_soon(self._watch, bool(message.get("own")))
                        else:
                            if op == "ping":
                                self._pinged, self._viewer.attended = (
                                    True,
                                    message.get("attended") is not False,
                                )
                            answering.start_soon(self._answer, message)
            watching.cancel_scope.cancel()


async def serve(hub: Hub, stream: BufferedByteStream, pid: int, last_words: Callable[[bytes], None]) -> None:
    viewer = Viewer(last_words)
    try:
        await _Control(hub, stream, pid, viewer).run()
    finally:
        if viewer.watching:
            hub.viewers.remove(viewer)
            hub.touch()
