"""The machines whose agents share this board, each with the state of its link."""

from collections.abc import Iterator, Sequence
from functools import partial

from sayso.config import config_file
from sayso.config.value_types import parse_host
from sayso.protocol.commands import Reconnect
from sayso.protocol.snapshot import HostView
from sayso.ui.render.lines import PLAIN, Line, Part, paragraph, spread
from sayso.ui.screens.listing import Listing
from sayso.ui.settings import parts
from sayso.ui.settings.base import SettingsView
from sayso.ui.widgets.field import Field
from sayso.ui.widgets.hints import Hint

_HELP = "Sayso runs your own ssh to each host, where Sayso must be installed too."


class HostsScreen(SettingsView, Listing):
    """The list of hosts, with a field for adding one."""

    heading = "Hosts"

    def items(self) -> Sequence[str]:
        return [host.name for host in self.model.snapshot.hosts]

    def _host(self, name: str) -> HostView:
        for host in self.model.snapshot.hosts:
            if host.name == name:
                return host
        return HostView(name)

    # Drawing

    def row(self, item: str, width: int) -> list[Part]:
        return spread([(item, PLAIN)], [self._status(self._host(item))], min(width, parts.MAX_ROW_WIDTH))

    def _status(self, host: HostView) -> Part:
        palette = self.model.palette
        if host.up:
            return "connected", palette.style("green")
        if host.problem:
            return "down", palette.style("red")
        return "connecting", palette.style("muted")

    def about(self, width: int) -> Iterator[Line]:
        palette = self.model.palette
        host = self._host(self.current)
        if host.problem:
            return paragraph(f"{host.name}: {host.problem}", palette.style("red"))
        if host.passing:
            return paragraph("It was named with --ssh.", palette.style("muted"))
        return paragraph(_HELP, palette.style("muted"))

    def hints(self) -> Sequence[Hint]:
        if self.is_typing:
            return [Hint("keep", "add", "green", key="enter"), Hint("back", "cancel", key="esc")]
        host = self._host(self.current)
        hints = [Hint("add")]
        if host.name and not host.passing:
            hints.append(Hint("remove"))
        if host.problem:
            hints.append(Hint("switch", "try now"))
        return [*hints, Hint("back")]

    # Keys

    def do_switch(self) -> None:
        self.shell.send(Reconnect())

    def do_add(self) -> None:
        self.query_one(Field).open("As you name it to ssh")
        self.sync()

    def on_input_submitted(self) -> None:
        self.do_keep()

    def do_keep(self) -> None:
        try:
            host = parse_host(self.query_one(Field).value)
        except ValueError as error:
            self.shell.say(str(error), error=True)
            return
        self.do_back()
        self.save(partial(config_file.add_host, host), then=Reconnect())

    def do_remove(self) -> None:
        self.save(partial(config_file.remove_host, self.current), then=Reconnect())
