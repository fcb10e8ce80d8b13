"""The settings and options that keep Claude Code from running the user's hooks."""

import codecs
import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from sayso.agents.base import Concern
from sayso.agents.kit import settings_layers
from sayso.agents.kit.settings_layers import HOOKS_DISABLED, Layer, disabled_by, disabled_by_option
from sayso.core import jsonio
from sayso.fileedit import files
from sayso.system import jsonl, process_scan
from sayso.system.home import tilde

_DISABLE_ALL = "disableAllHooks"
_MANAGED_ONLY = "allowManagedHooksOnly"
_PLUGINS_ONLY = "strictPluginOnlyCustomization"
_SOURCES_OPTION = "--setting-sources"
_ALL_SOURCES = ("user", "project", "local")


def find(user_file: Path, project: Path | None, arguments: Sequence[str]) -> Concern | None:
    listed = process_scan.option_value(arguments, _SOURCES_OPTION)
    sources = _ALL_SOURCES if listed is None else [name.strip() for name in listed.split(",")]
    if "user" not in sources:
        advice = f"It was started with {_SOURCES_OPTION}, without user. Add user, which has Sayso's hooks."
        return Concern(HOOKS_DISABLED, advice)
    managed = _managed_layers()
    in_project = _project_layers(project, sources, arguments) if project else ()
    return (
        disabled_by_option(arguments, "--bare", "--safe-mode")
        or disabled_by(managed, _MANAGED_ONLY)
        or _plugins_only(managed)
        or disabled_by([*managed, *in_project, _layer(user_file)], _DISABLE_ALL)
    )


def _managed_layers() -> list[Layer]:
    folder = settings_layers.system_folder(linux="claude-code", macos="ClaudeCode")
    names = [entry.name for entry in jsonl.entries(folder / "managed-settings.d")]
    drop_ins = [name for name in names if name.endswith(".json") and not name.startswith(".")]
    paths = [folder / "managed-settings.d" / name for name in sorted(drop_ins, reverse=True)]
    return [_layer(path, is_managed=True) for path in (*paths, folder / "managed-settings.json")]


def _plugins_only(managed: list[Layer]) -> Concern | None:
    for layer in managed:
        locked = layer.get(_PLUGINS_ONLY)
        if locked is True or (isinstance(locked, list) and "hooks" in locked):
            return layer.concern(_PLUGINS_ONLY)
    return None


def _project_layers(project: Path, sources: Sequence[str], arguments: Sequence[str]) -> Iterator[Layer]:
    if given := process_scan.option_value(arguments, "--settings"):
        inline = jsonio.load_object(given)
        yield Layer("its --settings option", inline) if inline is not None else _layer(project / given)
    if "local" in sources:
        repository = settings_layers.up_to_repository(project)[-1]
        for folder in dict.fromkeys([repository, project]):
            yield _layer(folder / ".claude/settings.local.json")
    if "project" in sources:
        shared = _layer(project / ".claude/settings.json")
        # This file can turn hooks off, but cannot turn on what the user's own has turned off.
        if shared.get(_DISABLE_ALL) is True:
            yield shared


def _layer(path: Path, *, is_managed: bool = False) -> Layer:
    """Claude Code ignores a file that is not strict JSON."""
    data = b""
    with contextlib.suppress(files.SettingsError):
        data = files.read(path) or b""
    settings = jsonio.load_object(data.removeprefix(codecs.BOM_UTF8)) if data else None
    return Layer(tilde(path), settings or {}, is_managed)
