"""Agents that load a whole file of Sayso's: a plugin, or a hooks file beside the user's own."""

import json
from pathlib import Path

import sayso_hooks
from sayso.agents.base import Agent, Installed, Site
from sayso.core.modes import Mode
from sayso.fileedit import files, whole_file
from sayso.fileedit.files import Edits

_MARK = b"// Written by Sayso."
_PLUGINS = Path(sayso_hooks.__file__).parent / "plugins"


def _script(agent: str, mode: Mode, site: Site, *parts: str) -> bytes:
    settings = json.dumps({"agent": agent, "mode": mode, "socket": str(site.socket)})
    head = f" `sayso hooks disable {agent}` removes it.\nconst SAYSO = {settings};\n".encode()
    return b"\n".join(
        [_MARK + head, *((_PLUGINS / f"{part}.js").read_bytes() for part in ("client", *parts))]
    )


def plugin_source(agent: str, mode: Mode, site: Site, *needs: str) -> bytes:
    """One file with no dependencies: the settings, the client, what else it needs, then the agent's part."""
    return _script(agent, mode, site, *needs, agent)


def plugin_client(agent: str, mode: Mode, site: Site) -> bytes | None:
    """The part of an agent's plugin that runs without the agent. None if it has no plugin."""
    return _script(agent, mode, site) if (_PLUGINS / f"{agent}.js").is_file() else None


class OwnFileAgent(Agent):
    def content(self, mode: Mode, site: Site) -> bytes:
        return plugin_source(self.name, mode, site)

    def is_ours(self, data: bytes) -> bool:
        return _MARK in data[:64]

    def plan(self, path: Path, mode: Mode, site: Site) -> Edits:
        content = None if mode is Mode.OFF else self.content(mode, site)
        return Edits((whole_file.plan(path, content, self.is_ours),))

    def inspect(self, path: Path, mode: Mode, site: Site) -> Installed | None:
        data = files.read(path)
        if data is None or not self.is_ours(data):
            return None
        return Installed(None if data == self.content(mode, site) else self.incomplete())
