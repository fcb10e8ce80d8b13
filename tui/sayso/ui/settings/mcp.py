"""The MCP server: which agents have it, and what they may do with it."""

from collections.abc import Iterator

from sayso.agents.kit import mcp_clients
from sayso.config.setting import Setting
from sayso.core import jsonio
from sayso.setup import addons
from sayso.ui.render.lines import BLANK, PLAIN, Line, Part, fit, paragraph
from sayso.ui.settings import parts
from sayso.ui.settings.addons import AddonScreen
from sayso.ui.settings.base import MCP_SETTINGS

_OTHERS_ROW = "others"
_AGENT_HELP = "Lets this agent list the sessions and see their state and usage. No tool answers a request."
_OTHERS_HELP = "Add this to the agent's MCP settings. `sayso mcp snippet` prints it."


class McpScreen(AddonScreen):
    """A switch for each agent's MCP server, a snippet for other agents, and the mcp_* settings."""

    heading = "MCP server"
    addon_by_agent = mcp_clients.CLIENTS

    def items(self) -> list[str]:
        return [*self.addon_by_agent, _OTHERS_ROW, *MCP_SETTINGS]

    def row(self, item: str, width: int) -> list[Part]:
        if item == _OTHERS_ROW:
            return fit([("   Other agents", PLAIN)], width)
        if item in MCP_SETTINGS:
            return self._setting_row(MCP_SETTINGS[item], width)
        return super().row(item, width)

    def _setting_row(self, setting: Setting, width: int) -> list[Part]:
        palette = self.model.palette
        value = self.written_value(setting)
        if not isinstance(value, bool):
            return fit([(f"   {setting.label}  ", PLAIN), parts.stepper(value, palette)], width)
        status = ("allowed", palette.style("green")) if value else ("off", palette.style("muted"))
        return self.switch_row(value, (setting.label, PLAIN), status, width)

    def about(self, width: int) -> Iterator[Line]:
        muted = self.model.palette.style("muted")
        if not addons.has_sdk():
            yield from paragraph(addons.NO_SDK, self.model.palette.style("amber"))
            yield BLANK
        if self.current in MCP_SETTINGS:
            yield from paragraph(MCP_SETTINGS[self.current].help, muted)
        elif self.current == _OTHERS_ROW:
            yield from paragraph(_OTHERS_HELP, muted)
            yield BLANK
            yield from paragraph(jsonio.pretty(mcp_clients.snippet()))
        else:
            yield from paragraph(_AGENT_HELP, muted)
            yield BLANK
            yield from super().about(width)

    def do_switch(self) -> None:
        health = self.health.get(self.current)
        turns_server_on = health is not None and not health.on
        if self.current in MCP_SETTINGS:
            self.step_setting(MCP_SETTINGS[self.current], 1)
        elif turns_server_on and not addons.has_sdk():
            self.shell.say(addons.NO_SDK, error=True)
        else:
            super().do_switch()
