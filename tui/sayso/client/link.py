"""The one interface between a view and the hub, whether that is in this process or behind a socket."""

import contextlib
import math
import os
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

import anyio
from anyio.abc import UNIXSocketStream

from sayso.client import blocking
from sayso.client.connection import Remote
from sayso.core import durations, typed_json
from sayso.hub import listener
from sayso.protocol import merging, wire
from sayso.protocol.command import Command, read_result, to_message
from sayso.protocol.snapshot import Snapshot
from sayso.protocol.wire import OtherVersion
from sayso.storage import paths
from sayso.system import event_loop

T = TypeVar("T")
Caller = Callable[[dict[str, object]], Awaitable[object]]

_RETRY = 0.05
_GUEST_RETRY = 1.0
_HAND_OVER = 1.5
_STARTS_WITHIN = 5.0
_SILENT = "Sayso's hub does not answer; it may be suspended"


class Link:
    """Owns the socket if it is free and attaches otherwise. When the owner quits, it takes over.

    A guest only ever attaches.
    """

    def __init__(
        self, wait: float | None = None, hosts: tuple[str, ...] = (), *, guest: bool = False
    ) -> None:
        self.owns_hub = False
        self.trouble = ""  # why there is no hub to be heard
        self._wait = wait
        self._hosts = hosts
        self._guest = guest
        self._caller: Caller | None = None
        self._show: Callable[[Snapshot], object] = lambda _: None
        self._last = self._newest = Snapshot()
        self._handed_over_by = 0.0

    async def call(self, op: str, **arguments: object) -> object:
        """Raises UserError."""
        with anyio.move_on_after(_STARTS_WITHIN):
            while self._caller is None and not self.trouble:
                await anyio.sleep(_RETRY)
        if self._caller is None:
            raise wire.UserError(self.trouble or "the hub has not started yet; try again")
        return await self._caller({"op": op, "by": "key", **arguments})

    async def send(self, command: Command[T]) -> T:
        """Raises UserError."""
        message = to_message(command)
        if command.guarded:
            return read_result(command, await self.call(**message))
        return read_result(command, await self.fetch(object, **message))

    async def fetch(self, shape: type[T], op: str, **arguments: object) -> T:
        asked = self._caller
        try:
            result = await self.call(op, **arguments)
        except wire.UserError:
            await anyio.sleep(_RETRY)
            if self._caller == asked:
                raise
            # The hub changed meanwhile. Unlike an answer, a reading may be asked for twice.
            result = await self.call(op, **arguments)
        try:
            return result if isinstance(result, shape) else typed_json.build(shape, result)
        except ValueError:
            raise OtherVersion from None

    async def run(self, show: Callable[[Snapshot], object]) -> None:
        """Pass on each snapshot until cancelled. Raises UserError if there can be no socket."""
        self._show, refusals = show, []
        event_loop.ignore_late_wake_ups()
        async with anyio.create_task_group() as self._tasks:
            try:
                while True:
                    await self._connect()
            except wire.UserError as refusal:
                refusals.append(refusal)
                self._tasks.cancel_scope.cancel()
        if refusals:
            raise refusals[0]

    async def _connect(self) -> None:
        pause = _RETRY
        try:
            with contextlib.suppress(listener.AlreadyRunning):
                if not self._guest:
                    await self._own()
            await self._attach()
        except blocking.NotRunning as absent:
            if self._guest and time.monotonic() > self._handed_over_by:
                self._lose(str(absent))
                pause = _GUEST_RETRY
        finally:
            self._caller, self.owns_hub = None, False
        await anyio.sleep(pause)

    async def _own(self) -> None:
        # Late, because a view that only attaches needs none of it.
        listener.require_free(paths.socket())
        from sayso.hub import commands, server

        # An heir keeps the wait and the hosts, so that deadlines and remote rows stay as they were.
        inherits = self._last.monotonic > 0
        hosts = (*self._hosts, *(host.name for host in self._last.hosts if host.passing))
        async with server.running((self._last.wait or math.inf) if inherits else self._wait, hosts) as hub:
            self._caller, self.owns_hub = lambda message: commands.run(hub, message, os.getpid()), True
            hub.outbox.inherit(self._last.messages)
            async for snapshot in hub.snapshots():
                self._receive(snapshot)

    async def _attach(self) -> None:
        opening: list[dict[str, object]] = [{"op": "watch", "heir": not self._guest, "hosts": self._hosts}]
        if self._wait is not None and not self._last.monotonic:
            opening.insert(0, {"op": "set_wait", "wait": durations.spell(self._wait)})
        async with await UNIXSocketStream.from_socket(blocking.connect()) as stream:
            remote = Remote(stream, stream)
            self._caller = remote.call
            await remote.watch(opening, self._receive)
        if remote.moving:
            self._handed_over_by, self._newest = (
                time.monotonic() + _HAND_OVER,
                merging.cut_off(self._last, _SILENT),
            )
            self._tasks.start_soon(self._end_hand_over)
        else:
            self._lose(_SILENT if remote.silent else "Sayso's hub has quit")

    def _lose(self, why: str) -> None:
        if why != self.trouble:
            self.trouble, self._last = why, merging.cut_off(self._last, why)
            self._show(self._last)

    def _receive(self, snapshot: Snapshot) -> None:
        self.trouble, self._newest = "", snapshot
        if time.monotonic() < self._handed_over_by:
            # Cards stay up while their hooks find the new hub.
            back = {request.id for request in snapshot.requests} | {ending.id for ending in snapshot.endings}
            if any(request.id not in back for request in self._last.requests):
                return
        self._last, self._handed_over_by = snapshot, 0.0
        self._show(snapshot)

    async def _end_hand_over(self) -> None:
        await anyio.sleep(_HAND_OVER)
        if self._last is not self._newest and self._handed_over_by:
            self._last, self._handed_over_by = self._newest, 0.0
            self._show(self._last)
