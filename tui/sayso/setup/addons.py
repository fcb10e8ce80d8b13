"""Turning add-ons on and off: the MCP server with its skill, and the quota tap."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from sayso.agents.base import Concern, Installed
from sayso.agents.kit.addons import Addon, AddonPart
from sayso.agents.kit.mcp_clients import CLIENTS
from sayso.agents.kit.status_lines import TAPS
from sayso.fileedit import files
from sayso.fileedit.files import Edits, SettingsError
from sayso.fileedit.locks import folder_lock
from sayso.setup import hook_setup, state_file
from sayso.setup.health import INSTALLED
from sayso.storage.site import site

NO_SDK = (
    "The MCP server needs an optional extra. Install Sayso with [mcp], "
    "or add the package mcp to its environment, as in `pipx inject sayso mcp`."
)
_INCOMPLETE = Concern("incomplete", "AddonPart of it is missing. Turning it off and on again restores it.")


@dataclass(frozen=True, slots=True)
class AddonHealth:
    """Whether an add-on's agent is found, whether the add-on is on, and whether it can work."""

    found: bool
    on: bool
    status: str
    advice: str = ""


@dataclass(frozen=True, slots=True)
class AddonPlan:
    """The edits that turn an add-on on or off: one change for each of `places`, in their order."""

    addon: Addon
    on: bool
    places: tuple[tuple[AddonPart, Path], ...]
    edits: Edits

    @property
    def title(self) -> str:
        return f"{self.addon.agent.title}: {self.addon.name} {'on' if self.on else 'off'}"


def all_addons() -> list[Addon]:
    return [*CLIENTS.values(), *TAPS.values()]


def has_sdk() -> bool:
    return find_spec("mcp") is not None


def check(addon: Addon) -> AddonHealth:
    found = addon.agent.found()
    try:
        parts = [part.inspect(part.path(), site()) for part in addon.parts]
    except SettingsError as error:
        return AddonHealth(found, on=False, status="unreadable", advice=str(error))
    if not any(parts):
        return AddonHealth(found, on=False, status="off" if found else "not found")
    concern = _first_concern(parts) or Concern(INSTALLED, addon.note)
    return AddonHealth(found, on=True, status=concern.status, advice=concern.advice)


def plan(addon: Addon, on: bool) -> AddonPlan:
    """Writes nothing. Raises SettingsError."""
    return _plan(addon, on, [(part, part.path()) for part in addon.parts])


def plan_removal(addon: Addon, part: AddonPart, path: Path) -> AddonPlan:
    return _plan(addon, on=False, places=[(part, path)])


def apply(planned: AddonPlan) -> None:
    """Raises SettingsError."""
    for (part, path), change in zip(planned.places, planned.edits.changes, strict=True):
        if planned.on:
            hook_setup.prepare(_list_name(part), path)
        if part.is_busy and change.changed:
            # The file has probably changed since the plan was shown, and our member is the same either way.
            with folder_lock(path):
                files.apply(part.plan(path, planned.on, site()), site().store)
        else:
            files.apply(change, site().store)


def places() -> Iterator[tuple[Addon, AddonPart, Path]]:
    """Every file that an add-on was written to or is in now, under whichever folder variable."""
    for addon in all_addons():
        for part in addon.parts:
            for path in _files_of(part):
                yield addon, part, path


def _first_concern(parts: list[Installed | None]) -> Concern | None:
    for installed in parts:
        if installed is None:
            return _INCOMPLETE
        if installed.concern:
            return installed.concern
    return None


def _plan(addon: Addon, on: bool, places: list[tuple[AddonPart, Path]]) -> AddonPlan:
    changes = tuple(part.plan(path, on, site()) for part, path in places)
    return AddonPlan(addon, on, tuple(places), Edits(changes))


def _files_of(part: AddonPart) -> list[Path]:
    written = [Path(path) for path in state_file.read(_list_name(part))]
    paths = [path for path in written if path.exists()]
    if part.path() not in paths and _is_installed(part):
        paths.append(part.path())
    return paths


def _is_installed(part: AddonPart) -> bool:
    try:
        return part.inspect(part.path(), site()) is not None
    except SettingsError:  # a broken file that Sayso never wrote to is left alone
        return False


def _list_name(part: AddonPart) -> str:
    return f"{part.name}.{part.agent.name}"
