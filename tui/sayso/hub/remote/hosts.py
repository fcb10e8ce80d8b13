"""The other machines whose sessions and requests join this board."""

from collections.abc import Callable
from dataclasses import replace

import anyio

from sayso.config.schema import Config
from sayso.core.jsonio import Json, text
from sayso.hub.remote.host_link import HostLink
from sayso.hub.viewers import Viewers
from sayso.protocol import merging
from sayso.protocol.snapshot import Snapshot
from sayso.protocol.wire import UserError
from sayso.system.changes import Changes, Published


class Hosts:
    """Keeps a link to each host that the config, the command line or an attached view names."""

    def __init__(
        self,
        changes: Changes,
        named: tuple[str, ...],
        config: Published[Config],
        viewers: Viewers,
        notify: Callable[[str], None],
    ) -> None:
        # Each is called with a host's name and its snapshot, as it came.
        self.on_snapshot: list[Callable[[str, Snapshot], None]] = []
        self._changes = changes
        self._named = named
        self._config = config
        self._viewers = viewers
        self._notify = notify
        self._links: Published[tuple[HostLink, ...]] = Published(changes, ())

    async def run(self) -> None:
        self._links.value = ()  # after a fault, their tasks are gone
        async with anyio.create_task_group() as tasks:
            while True:
                await self._changes.until(lambda: self._wanted() != list(self._by_name()))
                old = self._by_name()
                links = []
                for name in self._wanted():
                    link = old.pop(name, None)
                    if link is None:
                        link = HostLink(name, self._changes, self._viewers, self._notify, self.on_snapshot)
                        tasks.start_soon(link.run)
                    links.append(link)
                for unwanted in old.values():
                    unwanted.close()
                self._links.value = tuple(links)

    def merge_with(self, own: Snapshot) -> Snapshot:
        if not self._links.value:
            return own
        configured = self._config.value.hosts
        views = tuple(replace(link.view, passing=link.name not in configured) for link in self._links.value)
        return merging.merge(replace(own, hosts=views), (link.snapshot for link in self._links.value))

    def connected(self) -> list[str]:
        return [link.name for link in self._links.value if link.view.up]

    def retry(self) -> None:
        for link in self._links.value:
            link.retry()

    def host_of_id(self, prefixed_id: str) -> str:
        """The host in front of an id, if it is one of ours."""
        prefix = prefixed_id.rpartition(":")[0]
        return prefix if prefix in self._by_name() else ""

    async def forward(self, name: str, message: Json) -> object:
        """Send a command on, as that host knows it: with no host and no prefix. Raises UserError."""
        link = self._by_name().get(name)
        if link is None or link.connection is None:
            raise UserError(f"the link to {name} is down")
        forwarded = {**message, "host": None}
        if "id" in message:
            forwarded["id"] = text(message, "id").removeprefix(f"{name}:")
        return await link.connection.call(forwarded)

    def _by_name(self) -> dict[str, HostLink]:
        return {link.name: link for link in self._links.value}

    def _wanted(self) -> list[str]:
        return list(dict.fromkeys((*self._config.value.hosts, *self._named, *self._viewers.hosts)))
