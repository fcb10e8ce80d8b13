"""The links to other machines' hubs, whose sessions and requests join this board."""

import time
from dataclasses import replace
from typing import TYPE_CHECKING

import anyio

from sayso.client.connection import Remote
from sayso.core.jsonio import Json, text
from sayso.core.request import Outcome
from sayso.hub.remote import ssh
from sayso.protocol import merging
from sayso.protocol.snapshot import HostView, Snapshot
from sayso.protocol.wire import OtherVersion, UserError

if TYPE_CHECKING:
    from sayso.hub.hub import Hub

_BACK_OFF = (0.5, 1, 2, 4, 8, 15, 30)
# Servers ban those who keep failing to log in.
_LASTING_BACK_OFF = 300
_GREETING_PATIENCE = 30
_STEADY_AFTER = 10


class _Host:
    def __init__(self, hub: "Hub", name: str) -> None:
        self.view = HostView(name)
        self.snapshot = Snapshot()
        self.remote: Remote | None = None
        self.scope = anyio.CancelScope()
        self.retry = anyio.Event()
        self._hub = hub
        self._ahead: tuple[float, float] | None = None
        self._lost: set[str] = set()

    async def keep(self) -> None:
        with self.scope:
            failures = 0
            while True:
                began, self.retry = time.monotonic(), anyio.Event()
                failure = await self._follow()
                failures = 0 if self.view.up and time.monotonic() - began > _STEADY_AFTER else failures + 1
                self._down(str(failure))
                pause = _LASTING_BACK_OFF if failure.lasting else _BACK_OFF[min(failures, len(_BACK_OFF) - 1)]
                with anyio.move_on_after(pause):
                    await self.retry.wait()

    async def _follow(self) -> ssh.Failure:
        name, hub = self.view.name, self._hub
        failure: ssh.Failure | None = ssh.Failure("it does not answer.")
        try:
            async with ssh.connect(name) as connection:
                with anyio.move_on_after(_GREETING_PATIENCE):
                    failure = await connection.greet()
                if failure:
                    return failure
                remote = self.remote = Remote(connection.receiving, connection.sending)
                try:
                    await remote.watch([{"op": "watch", "own": True}], self._show, lambda: hub.is_attended)
                except OtherVersion:
                    return ssh.other_version(name)
                finally:
                    self.remote = self._ahead = None
                return (
                    ssh.Failure("it has stopped answering.") if remote.silent else await connection.explain()
                )
        except OSError as error:
            return ssh.Failure(f"ssh cannot be run: {error.strerror}.", lasting=True)

    def _show(self, theirs: Snapshot) -> None:
        ahead = time.time() - theirs.wall, time.monotonic() - theirs.monotonic
        # The first measure stands, so that rows do not change with each message's delay.
        if self._ahead is None or any(
            abs(new - old) > 1 for new, old in zip(ahead, self._ahead, strict=True)
        ):
            self._ahead = ahead
        self.snapshot = merging.from_host(theirs, self.view.name, *self._ahead)
        self.view = HostView(self.view.name, up=True)
        outcomes = {ending.id: ending.outcome for ending in self.snapshot.endings}
        gone = self._lost - {request.id for request in self.snapshot.requests}
        # A hub that knows nothing of a request has been restarted, and so has let go of it.
        given_back = sum(outcomes.get(each) in (None, Outcome.EXPIRED, Outcome.HANDED_BACK) for each in gone)
        if given_back:
            which = "1 request was" if given_back == 1 else f"{given_back} requests were"
            self._hub.notice(f"{self.view.name} is back. {which} handed back meanwhile.")
        self._lost = set()
        self._hub.alerts.hear(self.view.name, theirs)
        self._hub.touch()

    def _down(self, problem: str) -> None:
        self._lost |= {request.id for request in self.snapshot.requests}
        self.snapshot = merging.cut_off(self.snapshot, f"the link to {self.view.name} is down")
        self.view = HostView(self.view.name, problem=problem)
        self._hub.touch()


class Hosts:
    def __init__(self, hub: "Hub", named: tuple[str, ...]) -> None:
        self._hub = hub
        self._named = named
        self._hosts: dict[str, _Host] = {}

    def _wanted(self) -> list[str]:
        guests = (host for viewer in self._hub.viewers for host in viewer.hosts)
        return list(dict.fromkeys((*self._hub.config.hosts, *self._named, *guests)))

    async def run(self) -> None:
        self._hosts = {}
        async with anyio.create_task_group() as tasks:
            while True:
                await self._hub.until(lambda: self._wanted() != list(self._hosts))
                old, self._hosts = self._hosts, {}
                for name in self._wanted():
                    self._hosts[name] = old.get(name) or _Host(self._hub, name)
                    if old.pop(name, None) is None:
                        tasks.start_soon(self._hosts[name].keep)
                for dropped in old.values():
                    dropped.scope.cancel()
                self._hub.touch()

    def join(self, own: Snapshot) -> Snapshot:
        if not self._hosts:
            return own
        hosts, kept = self._hosts.values(), self._hub.config.hosts
        views = tuple(replace(host.view, passing=host.view.name not in kept) for host in hosts)
        return merging.merge(replace(own, hosts=views), (host.snapshot for host in hosts))

    def retry(self) -> None:
        for host in self._hosts.values():
            host.retry.set()

    def addressee(self, message: Json) -> str:
        """The host that a command is for: the one that it names, or the one in front of its id."""
        prefix = text(message, "id").rpartition(":")[0]
        return text(message, "host") or (prefix if prefix in self._hosts else "")

    async def forward(self, name: str, message: Json) -> object:
        remote = self._hosts[name].remote if name in self._hosts else None
        if remote is None:
            raise UserError(f"the link to {name} is down")
        own_id = {"id": text(message, "id").removeprefix(f"{name}:")} if "id" in message else {}
        return await remote.call({**message, "host": None, **own_id})
