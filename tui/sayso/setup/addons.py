"""Turning add-ons on and off: the MCP server with its skill, and the quota tap."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from sayso.agents.base import Concern, Installed
from sayso.agents.kit.addons import Addon, AddonPart
from sayso.agents.kit.mcp_clients import CLIENTS
from sayso.agents.kit.status_lines import TAPS
from sayso.fileedit import files
from sayso.fileedit.files import Edits, ReadOnlyError, SettingsError
from sayso.fileedit.locks import folder_lock
from sayso.setup import hook_setup, manual_edits
from sayso.setup.health import INSTALLED
from sayso.setup.manual_edits import ManualEditNeeded
from sayso.storage import setup_file
from sayso.storage.accounts import Accounts
from sayso.storage.site import site

NO_SDK = (
    "The MCP server needs an optional extra. Install Sayso with [mcp], "
    "or add the package mcp to its environment, as in `pipx inject sayso mcp`."
)
_INCOMPLETE = Concern("incomplete", "Part of it is missing. Turning it off and on again restores it.")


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
    """Those of every account."""
    known = Accounts()
    listed = (*CLIENTS.values(), *TAPS.values())
    return [addon.of_account(account) for addon in listed for account in known.of(addon.agent)]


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
    """Raises SettingsError, which is ManualEditNeeded if only read-only files are left to change."""
    refusals: list[ReadOnlyError] = []
    for (part, path), change in zip(planned.places, planned.edits.changes, strict=True):
        if planned.on:
            hook_setup.prepare(_list_name(part), path)
        with manual_edits.collecting(refusals):
            if part.is_busy and change.changed:
                # The file has probably changed since the plan was shown. Our member is the same either way.
                with folder_lock(path):
                    files.apply(part.plan(path, planned.on, site()), site().store)
            else:
                files.apply(change, site().store)
    if refusals:
        raise ManualEditNeeded(refusals)


def places(listed: Iterable[Addon] | None = None) -> Iterator[tuple[Addon, AddonPart, Path]]:
    """Every file that an add-on was written to or is in now, in whichever account."""
    for addon in (*CLIENTS.values(), *TAPS.values()) if listed is None else listed:
        of_accounts = [addon.of_account(account) for account in Accounts().of(addon.agent)]
        for same_parts in zip(*(each.parts for each in of_accounts), strict=True):
            for path in _files_of(same_parts):
                yield addon, same_parts[0], path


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


def _files_of(same_parts: Sequence[AddonPart]) -> list[Path]:
    """`same_parts` has one part, of each account."""
    written = [Path(path) for path in setup_file.read(_list_name(same_parts[0]))]
    existing = [path for path in written if path.exists()]
    installed = [part.path() for part in same_parts if _is_installed(part)]
    return list(dict.fromkeys(existing + installed))


def _is_installed(part: AddonPart) -> bool:
    try:
        return part.inspect(part.path(), site()) is not None
    except SettingsError:  # a broken file that Sayso never wrote to is left alone
        return False


def _list_name(part: AddonPart) -> str:
    return f"{part.name}.{part.agent.name}"
