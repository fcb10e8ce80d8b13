"""Where pushes go. Every part of a URL after its scheme may be a secret, so none is ever shown."""

import contextlib
import re
import secrets
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sayso.config import value_types
from sayso.core import durations
from sayso.storage import paths, toml_file
from sayso.storage.toml_file import TomlError

VERSION = 1
_DEFAULT_DELAY = 30.0

_TEMPLATE = f"""\
# Where Sayso sends pushes; `sayso notify` edits this file. The URLs are secrets.
version = {VERSION}
"""
_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9]{0,19}://")
_OPTION_PARSERS: dict[str, Callable[[object], object]] = {
    "after": value_types.parse_finite_duration,
    "details": value_types.parse_switch,
}


@dataclass(frozen=True, slots=True)
class PushTarget:
    """An Apprise URL that gets pushes, with its options."""

    id: str
    url: str = field(repr=False)
    after: float = _DEFAULT_DELAY  # how long an alert must be pending before it is pushed
    details: bool = False  # whether pushes quote the command or the reply

    @property
    def masked(self) -> str:
        """The URL as it may be shown."""
        scheme = _SCHEME.match(self.url)
        return f"{scheme[0].lower()}****" if scheme else "****"

    def __str__(self) -> str:
        return f"{self.id} ({self.masked})"


def file() -> Path:
    return paths.push_file()


def load(path: Path | None = None) -> tuple[PushTarget, ...]:
    """Raises TomlError."""
    path = path or file()
    values, text = toml_file.read(path)

    def error_at(*key: str, cause: str) -> TomlError:
        return TomlError(path, toml_file.line_of(text, key), f"{'.'.join(key)}: {cause}")

    if values.pop("version", VERSION) != VERSION:
        raise error_at("version", cause=f"this Sayso reads only version = {VERSION}")
    tables = values.pop("targets", {})
    if values or not isinstance(tables, dict):
        wrong_key = next(iter(values), "targets")
        raise error_at(wrong_key, cause="write each target as a table, [targets.NAME]")
    targets = []
    for target_id, table in tables.items():
        try:
            targets.append(_parse_target(target_id, table))
        except ValueError as error:
            raise error_at("targets", target_id, cause=str(error)) from None
    return tuple(targets)


def _parse_target(target_id: str, table: object) -> PushTarget:
    if not isinstance(table, dict) or not isinstance(table.get("url"), str):
        raise ValueError("url: every target needs one, in quotes")
    options = {key: _parse_option(key, value) for key, value in table.items() if key != "url"}
    return PushTarget(target_id, table["url"].strip(), **options)


def _parse_option(key: str, value: object) -> Any:
    if key not in _OPTION_PARSERS:
        raise ValueError(f"{key}: there is no such setting")
    try:
        return _OPTION_PARSERS[key](value)
    except ValueError as error:
        # The value is not quoted, since it may be a URL on the wrong line.
        cause = str(error).replace(repr(str(value)), "this")
        raise ValueError(f"{key}: {cause}") from None


def add(url: str, after: float, details: bool) -> PushTarget:
    """A URL that is already there keeps its id, and takes the new options."""
    with _editing_targets() as tables:
        existing = [target.id for target in load() if target.url == url]
        target_id = existing[0] if existing else _unused_id(tables)
        tables[target_id] = {"url": url, "after": durations.as_setting(after), "details": details}
    return PushTarget(target_id, url, after, details)


def remove(target: PushTarget) -> None:
    with _editing_targets() as tables:
        tables.pop(target.id, None)


def _unused_id(used: Container[str]) -> str:
    while True:
        target_id = secrets.token_hex(2)
        if target_id not in used:
            return target_id


@contextlib.contextmanager
def _editing_targets() -> Iterator[Any]:
    import tomlkit  # Slow to import, and the hub only reads.

    with toml_file.editing(file(), _TEMPLATE) as document:
        # A new file is private already, and a rewritten one keeps its mode.
        with contextlib.suppress(FileNotFoundError):
            file().chmod(0o600)
        yield document.setdefault("targets", tomlkit.table(is_super_table=True))
