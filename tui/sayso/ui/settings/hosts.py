"""The machines whose agents share this board, each with the state of its link."""

from collections.abc import Iterator, Sequence

import anyio

from sayso.config import config_file
from sayso.protocol.commands import MayChange, Reconnect
from sayso.protocol.snapshot import HostView
from sayso.protocol.wire import UserError
from sayso.storage.toml_file import TomlError
from sayso.ui.render.lines import PLAIN, Line, Part, paragraph, spread
from sayso.ui.screens.listing import Listing
from sayso.ui.widgets.field import Field
from sayso.ui.widgets.hints import Hint

_ABOUT = "Sayso runs your own ssh to each host, where Sayso must be installed too."


class HostsScreen(Listing):
    SCOPE = "settings"
    heading = "Hosts"

    def _host(self, name: str) -> HostView:
        return next((host for host in self.model.snapshot.hosts if host.name == name), HostView(name))

    def items(self) -> Sequence[str]:
        return [host.name for host in self.model.snapshot.hosts]

    def row(self, item: str, width: int) -> list[Part]:
        host = self._host(item)
        word, colour = (
            ("connected", "green")
            if host.up
            else ("down", "red")
            if host.problem
            else ("connecting", "muted")
        )
        return spread([(item, PLAIN)], [(word, self.model.palette.style(colour))], min(width, 56))

    def about(self, width: int) -> Iterator[Line]:
        host, palette = self._host(self.current), self.model.palette
        if host.problem:
            yield from paragraph(f"{host.name}: {host.problem}", palette.style("red"))
        else:
            yield from paragraph(
                "It was named with --ssh." if host.passing else _ABOUT, palette.style("muted")
            )

    def hints(self) -> Sequence[Hint]:
        if self.is_typing:
            return [Hint("keep", "add", "green", key="enter"), Hint("back", "cancel", key="esc")]
        host = self._host(self.current)
        removable = [Hint("remove")] * bool(host.name and not host.passing)
        return [Hint("add"), *removable, *[Hint("switch", "try now")] * bool(host.problem), Hint("back")]

    def do_switch(self) -> None:
        self.see_through(self._reconnect())

    async def _reconnect(self) -> None:
        try:
            await self.model.link.send(Reconnect())
        except UserError as error:
            self.shell.say(str(error), error=True)

    def do_add(self) -> None:
        self.query_one(Field).open("As you name it to ssh")
        self.sync()

    def on_input_submitted(self) -> None:
        self.do_keep()

    def do_keep(self) -> None:
        try:
            host = config_file.parse_host(self.query_one(Field).value)
        except ValueError as error:
            self.shell.say(str(error), error=True)
            return
        self.do_back()
        self.see_through(self._save([*dict.fromkeys((*self.model.config.value.hosts, host))]))

    def do_remove(self) -> None:
        self.see_through(self._save([host for host in self.model.config.value.hosts if host != self.current]))

    async def _save(self, hosts: list[str]) -> None:
        try:
            await self.model.link.send(MayChange())
            await anyio.to_thread.run_sync(config_file.save, "hosts", hosts)
            await self.model.link.send(Reconnect())
        except (UserError, TomlError) as error:
            self.shell.say(str(error), error=True)
