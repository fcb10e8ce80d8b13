"""Agents whose hooks file has `"version": 1` and lists each event's handlers with no groups."""

from pathlib import Path
from typing import Any

from sayso.agents.base import Site
from sayso.agents.hook_file import HookFileAgent
from sayso.agents.kit import entry
from sayso.fileedit import hook_entries
from sayso.fileedit.files import Change
from sayso.fileedit.hook_entries import Layout, Placed

_LAYOUT = Layout(flat=True, defaults={("version",): 1})


class FlatFileAgent(HookFileAgent):
    def placed(self, path: Path, data: bytes | None) -> list[Placed]:
        return hook_entries.handlers(path, data, _LAYOUT)

    def change(self, path: Path, wanted: dict[str, list[dict[str, Any]]], site: Site) -> Change:
        return hook_entries.plan(path, wanted, entry.is_ours, site.store, _LAYOUT)
