"""Builds plugins, and installs them for agents that load a whole file of Sayso's."""

import json
from pathlib import Path

import sayso_hooks
from sayso.agents.base import Agent, Installed, Site
from sayso.core.modes import Mode
from sayso.fileedit import files, whole_file
from sayso.fileedit.files import Edits

_MARKER = b"// Written by Sayso."
_MARKER_SEARCH_BYTES = 64
_PLUGIN_FOLDER = Path(sayso_hooks.__file__).parent / "plugins"


def _bundle(agent: str, mode: Mode, site: Site, *modules: str) -> bytes:
    settings = json.dumps({"agent": agent, "mode": mode, "socket": str(site.socket)})
    header = _MARKER + f" `sayso hooks disable {agent}` removes it.\nconst SAYSO = {settings};\n".encode()
    sources = [(_PLUGIN_FOLDER / f"{module}.js").read_bytes() for module in ("client", *modules)]
    return b"\n".join([header, *sources])


def plugin_source(agent: str, mode: Mode, site: Site, *modules: str) -> bytes:
    """One file with no dependencies: the settings, the client, `modules`, then the agent's own module."""
    return _bundle(agent, mode, site, *modules, agent)


def plugin_client(agent: str, mode: Mode, site: Site) -> bytes | None:
    """The part of an agent's plugin that runs without the agent. None if it has no plugin."""
    if not (_PLUGIN_FOLDER / f"{agent}.js").is_file():
        return None
    return _bundle(agent, mode, site)


class OwnFileAgent(Agent):
    """An agent that loads a file that is wholly Sayso's: a plugin, or a hooks file beside the user's."""

    def content(self, mode: Mode, site: Site) -> bytes:
        return plugin_source(self.name, mode, site)

    def is_ours(self, data: bytes) -> bool:
        return _MARKER in data[:_MARKER_SEARCH_BYTES]

    def plan(self, path: Path, mode: Mode, site: Site) -> Edits:
        content = None if mode is Mode.OFF else self.content(mode, site)
        return Edits((whole_file.plan(path, content, self.is_ours),))

    def inspect(self, path: Path, mode: Mode, site: Site) -> Installed | None:
        data = files.read(path)
        if data is None or not self.is_ours(data):
            return None
        if data != self.content(mode, site):
            return Installed(self.incomplete())
        return Installed()
