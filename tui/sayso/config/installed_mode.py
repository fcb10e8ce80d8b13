"""The mode that an agent's installed hooks show, for when the config cannot tell."""

import re

from sayso.agents.base import Agent, Installed
from sayso.agents.hook_file import HookFileAgent
from sayso.core.modes import Mode
from sayso.fileedit import files
from sayso.storage.accounts import Accounts
from sayso.storage.site import site

# The line of settings at the top of a plugin. It is read from plugins of earlier releases too.
_PLUGIN_MODE = re.compile(rb'(?m)^const SAYSO = \{.*"mode": "(\w+)"')


def installed_mode(agent: Agent) -> Mode:
    """Where watch and approve install the same hooks, this is watch, which allows nothing."""
    known = Accounts()
    modes = (_mode_of(account) for account in known.of(agent) if not known.is_off(account))
    return next((mode for mode in modes if mode is not Mode.OFF), Mode.OFF)


def _mode_of(agent: Agent) -> Mode:
    path = agent.settings_file()
    try:
        installed = agent.inspect(path, Mode.WATCH, site())
        content = files.read(path) or b""
    except files.SettingsError:
        return Mode.OFF
    if installed is None:
        return Mode.OFF
    if isinstance(agent, HookFileAgent):
        return Mode.GATE if _has_gate_entry(agent, installed) else Mode.WATCH
    plugin = _PLUGIN_MODE.search(content)
    if plugin and plugin[1].decode() in agent.modes:
        return Mode(plugin[1].decode())
    return Mode.WATCH


def _has_gate_entry(agent: HookFileAgent, installed: Installed) -> bool:
    if Mode.GATE not in agent.modes:
        return False
    gate_events = set(agent.required_events(Mode.GATE)) - set(agent.required_events(Mode.WATCH))
    commands = "\n".join(installed.commands)
    return any(f" {agent.name} {event} ask " in commands for event in gate_events)
