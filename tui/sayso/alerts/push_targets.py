"""Where pushes go. Every part of a URL after its scheme may be a secret, so none is ever shown."""

import contextlib
import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sayso.config import alert_settings
from sayso.core import durations
from sayso.storage import paths, toml_file
from sayso.storage.toml_file import TomlError

VERSION = 1
DELAY = 30.0

_TEMPLATE = f"""\
# Where Sayso sends pushes; `sayso notify` edits this file. The URLs are secrets.
version = {VERSION}
"""
_SCHEME = re.compile(r"([a-zA-Z][a-zA-Z0-9]{0,19})://")


@dataclass(frozen=True, slots=True)
class Target:
    id: str
    url: str = field(repr=False)
    after: float = DELAY
    details: bool = False

    @property
    def masked(self) -> str:
        scheme = _SCHEME.match(self.url)
        return f"{scheme[0].lower() if scheme else ''}****"

    def __str__(self) -> str:
        return f"{self.id} ({self.masked})"


def file() -> Path:
    return paths.config_dir() / "push.toml"


def _target(name: str, table: object) -> Target:
    if not isinstance(table, dict) or not isinstance(table.get("url"), str):
        raise ValueError("url: every target needs one, in quotes")
    values: dict[str, Any] = {}
    for key, value in table.items():
        try:
            if key not in ("url", "after", "details"):
                raise ValueError("there is no such setting")
            if key != "url":
                values[key] = (alert_settings.length if key == "after" else alert_settings.switch)(value)
        except ValueError as error:
            # The value may be a URL on the wrong line.
            raise ValueError(f"{key}: {str(error).replace(repr(str(value)), 'this')}") from None
    return Target(name, table["url"].strip(), **values)


def load(path: Path | None = None) -> tuple[Target, ...]:
    path = path or file()
    raw, text = toml_file.read(path)

    def error(key: str, cause: str) -> TomlError:
        found = re.search(rf"(?m)^[^#\n]*?\b{re.escape(key.rpartition('.')[2])}\b", text)
        return TomlError(path, found and text.count("\n", 0, found.start()) + 1, f"{key}: {cause}")

    if raw.pop("version", VERSION) != VERSION:
        raise error("version", f"this Sayso reads only version = {VERSION}")
    tables, targets = raw.pop("targets", {}), []
    if raw or not isinstance(tables, dict):
        raise error(next(iter(raw), "targets"), "write each target as a table, [targets.NAME]")
    for name, table in tables.items():
        try:
            targets.append(_target(name, table))
        except ValueError as cause:
            raise error(f"targets.{name}", str(cause)) from None
    return tuple(targets)


@contextlib.contextmanager
def _editing() -> Iterator[Any]:
    import tomlkit

    with toml_file.editing(file(), _TEMPLATE) as document:
        # A new file is private already, and a rewritten one keeps its mode.
        with contextlib.suppress(FileNotFoundError):
            file().chmod(0o600)
        yield document.setdefault("targets", tomlkit.table(is_super_table=True))


def add(url: str, after: float, details: bool) -> Target:
    """A URL that is already there keeps its id, and takes the new options."""
    with _editing() as tables:
        name = next((target.id for target in load() if target.url == url), None)
        while name is None:
            name = drawn if (drawn := secrets.token_hex(2)) not in tables else None
        tables[name] = {"url": url, "after": durations.spell(after), "details": details}
    return Target(name, url, after, details)


def remove(target: Target) -> None:
    with _editing() as tables:
        tables.pop(target.id, None)
