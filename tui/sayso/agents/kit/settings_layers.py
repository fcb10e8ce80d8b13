"""Finds which of an agent's settings files decides a setting, such as one that turns hooks off."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from sayso.agents.base import Concern
from sayso.agents.kit.settings import read_settings
from sayso.core.jsonio import Json, table
from sayso.system.home import tilde

HOOKS_DISABLED = "hooks disabled"


class Layer(NamedTuple):
    """The settings from one file or option."""

    source: str  # as it is named to the user
    settings: Json
    is_managed: bool = False  # only an administrator can change it

    def get(self, key: str) -> object:
        """`key` has dots between the names of nested objects."""
        *parents, name = key.split(".")
        settings = self.settings
        for parent in parents:
            settings = table(settings, parent)
        return settings.get(name)

    def concern(self, key: str) -> Concern:
        cure = "Ask your administrator to remove it" if self.is_managed else "Remove it"
        return Concern(HOOKS_DISABLED, f'"{key}" in {self.source} turns Sayso\'s hooks off. {cure}.')


def json_layer(path: Path, *, is_managed: bool = False) -> Layer:
    return Layer(tilde(path), read_settings(path), is_managed)


def disabled_by(layers: Iterable[Layer], key: str, *, when: bool = True) -> Concern | None:
    """A concern if the first layer that sets the key gives it the value `when`."""
    for layer in layers:
        value = layer.get(key)
        if isinstance(value, bool):
            return layer.concern(key) if value is when else None
    return None


def disabled_by_option(arguments: Iterable[str], *options: str) -> Concern | None:
    for argument in arguments:
        if argument in options:
            advice = f"It was started with {argument}, which turns Sayso's hooks off. Start it without that."
            return Concern(HOOKS_DISABLED, advice)
    return None


def system_folder(*, linux: str, macos: str) -> Path:
    """Where an administrator puts an agent's settings."""
    if sys.platform == "darwin":
        return Path("/Library/Application Support", macos)
    return Path("/etc", linux)


def system_and_user_layers(system: Path, variable_prefix: str, own: Iterable[Path]) -> list[Layer]:
    """For Gemini CLI and its forks: the system's settings, the user's `own`, the system's defaults."""
    settings = Path(os.environ.get(f"{variable_prefix}_SYSTEM_SETTINGS_PATH") or system / "settings.json")
    defaults = os.environ.get(f"{variable_prefix}_SYSTEM_DEFAULTS_PATH")
    return [
        json_layer(settings, is_managed=True),
        *map(json_layer, own),
        json_layer(Path(defaults or settings.parent / "system-defaults.json"), is_managed=True),
    ]


def up_to_repository(folder: Path) -> list[Path]:
    """The folder and its parents, up to the root of its git repository. Outside one, only the folder."""
    folders = [folder, *folder.parents]
    for count, candidate in enumerate(folders, start=1):
        if os.path.exists(candidate / ".git"):
            return folders[:count]
    return [folder]
