"""Turning add-ons on and off: the MCP server with its skill, and the quota tap."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from sayso.agents.base import Concern
from sayso.agents.kit.addons import Addon, Part
from sayso.agents.kit.mcp_clients import CLIENTS
from sayso.agents.kit.status_lines import TAPS
from sayso.fileedit import files
from sayso.fileedit.files import Edits, SettingsError
from sayso.fileedit.locks import folder_lock
from sayso.setup import hook_setup, launcher, state_file
from sayso.setup.health import INSTALLED

ALL = (*CLIENTS.values(), *TAPS.values())
NO_SDK = (
    "The MCP server needs an optional extra. Install Sayso with [mcp], "
    "or add the package mcp to its environment, as in `pipx inject sayso mcp`."
)


def has_sdk() -> bool:
    return find_spec("mcp") is not None


@dataclass(frozen=True, slots=True)
class State:
    found: bool
    on: bool
    status: str
    advice: str


@dataclass(frozen=True, slots=True)
class Plan:
    addon: Addon
    on: bool
    places: tuple[tuple[Part, Path], ...]
    edits: Edits

    @property
    def title(self) -> str:
        return f"{self.addon.agent.title}: {self.addon.name} {'on' if self.on else 'off'}"


def check(addon: Addon) -> State:
    found = addon.agent.found()
    try:
        installed = [part.inspect(part.path(), launcher.site()) for part in addon.parts]
    except SettingsError as error:
        return State(found, False, "unreadable", str(error))
    if not any(installed):
        return State(found, False, "off" if found else "not found", "")
    missing = Concern("incomplete", "Part of it is missing. Turning it off and on again restores it.")
    concerns = [each.concern if each else missing for each in installed]
    concern = next(filter(None, concerns), Concern(INSTALLED, addon.note))
    return State(found, True, concern.status, concern.advice)


def _memory(part: Part) -> str:
    return f"{part.name}.{part.agent.name}"


def _plan(addon: Addon, on: bool, places: list[tuple[Part, Path]]) -> Plan:
    changes = tuple(part.plan(path, on, launcher.site()) for part, path in places)
    return Plan(addon, on, tuple(places), Edits(changes))


def plan(addon: Addon, on: bool) -> Plan:
    """Writes nothing. Raises SettingsError."""
    return _plan(addon, on, [(part, part.path()) for part in addon.parts])


def places() -> Iterator[tuple[Addon, Part, Path]]:
    """Every file that an add-on was written to or is in now, under whichever folder variable."""
    for addon in ALL:
        for part in addon.parts:
            written = [Path(path) for path in state_file.recall(_memory(part)) if Path(path).exists()]
            # A broken file that we never wrote to is none of our business.
            for path in dict.fromkeys([*written, *[part.path()] * _is_there(part)]):
                yield addon, part, path


def _is_there(part: Part) -> bool:
    try:
        return part.inspect(part.path(), launcher.site()) is not None
    except SettingsError:
        return False


def plan_removal(addon: Addon, part: Part, path: Path) -> Plan:
    return _plan(addon, False, [(part, path)])


def apply(planned: Plan) -> None:
    """Raises SettingsError."""
    site = launcher.site()
    for (part, path), change in zip(planned.places, planned.edits.changes, strict=True):
        if planned.on:
            hook_setup.prepare(_memory(part), path)
        if part.is_busy and change.changed:
            # The file has probably changed since the plan was shown, and our member is the same either way.
            with folder_lock(path):
                files.apply(part.plan(path, planned.on, site), site.store)
        else:
            files.apply(change, site.store)
