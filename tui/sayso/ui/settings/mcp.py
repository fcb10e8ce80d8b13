"""The MCP server: which agents have it, and what they may do with it."""

from collections.abc import Iterator
from functools import partial

from sayso.agents.kit import mcp_clients
from sayso.config import config_file
from sayso.core import jsonio
from sayso.setup import addons
from sayso.ui.render.lines import BLANK, PLAIN, Line, Part, fit, paragraph
from sayso.ui.settings.addons import AddonScreen

_OTHERS = "others"
_ABOUT = "Lets this agent list the sessions and see their state and usage. No tool answers a request."
_ABOUT_OTHERS = "Add this to the agent's MCP settings. `sayso mcp snippet` prints it."
_OPT_INS = {
    "mcp_replies": (
        "Read replies",
        "Agents may read each other's last reply, title and current command, whatever the project.",
    ),
    "mcp_messages": (
        "Send messages",
        "Agents may prompt each other, and so use each other's permissions. A message names its sender and "
        "carries no / or ! command. After ten in a row they need a word from you.",
    ),
}


class McpScreen(AddonScreen):
    heading = "MCP server"
    known = mcp_clients.CLIENTS

    def items(self) -> list[str]:
        return [*self.known, _OTHERS, *_OPT_INS]

    def row(self, item: str, width: int) -> list[Part]:
        if item == _OTHERS:
            return fit([("   Other agents", PLAIN)], width)
        if item in _OPT_INS:
            on = getattr(self.model.config.value, item)
            status = "allowed" if on else "off", self.model.palette.style("green" if on else "muted")
            return self.switch_row(on, (_OPT_INS[item][0], PLAIN), status, width)
        return super().row(item, width)

    def about(self, width: int) -> Iterator[Line]:
        style, item = self.model.palette.style, self.current
        if not addons.has_sdk():
            yield from paragraph(addons.NO_SDK, style("amber"))
            yield BLANK
        if item in _OPT_INS:
            yield from paragraph(_OPT_INS[item][1], style("muted"))
            return
        yield from paragraph(_ABOUT_OTHERS if item == _OTHERS else _ABOUT, style("muted"))
        yield BLANK
        yield from (
            paragraph(jsonio.pretty(mcp_clients.snippet())) if item == _OTHERS else super().about(width)
        )

    def do_switch(self) -> None:
        item = self.current
        if item in _OPT_INS:
            self.write(partial(config_file.save, item, not getattr(self.model.config.value, item)))
        elif item in self.states and not self.states[item].on and not addons.has_sdk():
            self.shell.say(addons.NO_SDK, error=True)
        else:
            super().do_switch()
