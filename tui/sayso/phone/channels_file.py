"""phone.toml: the phone channels by name. Nearly every value is a secret, so no error quotes one."""

import contextlib
import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from sayso.config import value_types
from sayso.core import durations
from sayso.phone.settings import PhoneSettings
from sayso.storage import paths, toml_file
from sayso.storage.toml_file import TomlError

VERSION = 1

_TEMPLATE = f"""\
# Sayso's phone channels; `sayso phone` edits this file. Whoever reads it can answer your agents.
version = {VERSION}
"""


def file() -> Path:
    return paths.config_dir() / "phone.toml"


def load(path: Path | None = None) -> dict[str, PhoneSettings]:
    """Raises TomlError."""
    path = path or file()
    values, text = toml_file.read(path)

    def error_at(*key: str, cause: str) -> TomlError:
        return TomlError(path, toml_file.line_of(text, key), f"{'.'.join(key)}: {cause}")

    if values.pop("version", VERSION) != VERSION:
        raise error_at("version", cause=f"this Sayso reads only version = {VERSION}")
    tables = values.pop("channels", {})
    if values or not isinstance(tables, dict):
        raise error_at(next(iter(values), "channels"), cause="write each channel as a table, [channels.NAME]")
    channels = {}
    for name, table in tables.items():
        try:
            channels[name] = _parse(table)
        except ValueError as error:
            raise error_at("channels", name, cause=str(error)) from None
    return channels


def _parse(table: object) -> PhoneSettings:
    if not isinstance(table, dict):
        raise ValueError("write it as a table")
    values = {key: value.strip() if isinstance(value, str) else value for key, value in table.items()}
    if values.get("service") not in ("ntfy", "telegram", "feishu"):
        raise ValueError('service: write "ntfy", "telegram" or "feishu"')
    if "after" in values:
        try:
            values["after"] = value_types.parse_finite_duration(values["after"])
        except ValueError:
            raise ValueError('after: write a time, such as "30s"') from None
    try:
        # Not strict, since people put ids in quotes. Its errors name keys and types, never values.
        settings: PhoneSettings = msgspec.convert(values, PhoneSettings, strict=False)
    except msgspec.ValidationError as error:
        raise ValueError(re.sub(r"^Object |\$\.", "", str(error))) from None
    return settings


def add(settings: PhoneSettings) -> str:
    """Returns its name. One for the same topic or bot is replaced, and keeps its name. Raises TomlError."""
    with _editing_channels() as tables:
        name = _name_for(settings, load())
        tables[name] = {**msgspec.to_builtins(settings), "after": durations.as_setting(settings.after)}
    return name


def remove(name: str) -> None:
    """Raises TomlError."""
    with _editing_channels() as tables:
        tables.pop(name, None)


def _name_for(settings: PhoneSettings, channels: dict[str, PhoneSettings]) -> str:
    for name, other in channels.items():
        if (other.service, other.identity) == (settings.service, settings.identity):
            return name
    numbered = (f"{settings.service}-{number}" for number in itertools.count(2))
    return next(name for name in itertools.chain([settings.service], numbered) if name not in channels)


@contextlib.contextmanager
def _editing_channels() -> Iterator[Any]:
    import tomlkit  # Slow to import, and the hub only reads.

    with toml_file.editing(file(), _TEMPLATE) as document:
        # A new file is private already, and a rewritten one keeps its mode.
        with contextlib.suppress(FileNotFoundError):
            file().chmod(0o600)
        yield document.setdefault("channels", tomlkit.table(is_super_table=True))
