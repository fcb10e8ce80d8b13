"""The config file. A bad value names its key and line, and is never overwritten."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from sayso.agents import AGENTS
from sayso.config import alert_settings, keymap
from sayso.core import durations
from sayso.core.modes import Mode
from sayso.storage import paths, toml_file
from sayso.storage.toml_file import TomlError
from sayso.storage.watched import Watched

VERSION = 1
WAITS = (60.0, 180.0, 300.0, 600.0, 1800.0, 3600.0, math.inf)
THEMES = ("dark", "light")
GATES = ("all", "risky")

_TEMPLATE = f"""\
# Sayso's settings. The settings screen edits this file too, and keeps your comments.
version = {VERSION}

# How long a request waits for you: 1m, 3m, 5m, 10m, 30m, 60m or unlimited.
wait = "10m"

# dark or light.
theme = "dark"

# Which shell commands an agent in gate mode holds: all or risky.
gate = "all"

# Whether `sayso log` keeps the text of commands. They can hold secrets.
log_commands = false

# The companion in the board's header: "off", or one that `sayso pet --list` names.
companion = "off"

# Whether agents may read each other's replies, and message each other, through `sayso mcp`.
mcp_replies = false
mcp_messages = false

# Machines whose agents share this board, named as you name them to ssh.
hosts = []
{alert_settings.TEMPLATE}"""


@dataclass(frozen=True, slots=True)
class Config:
    wait: float = 600.0
    theme: str = "dark"
    gate: str = "all"
    log_commands: bool = False
    companion: str = "off"
    mcp_replies: bool = False
    mcp_messages: bool = False
    hosts: tuple[str, ...] = ()
    alerts: Mapping[str, Any] = field(default_factory=dict)
    agents: Mapping[str, Mode] = field(default_factory=dict)
    keys: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def mode(self, agent: str) -> Mode:
        """The mode of an agent whose hooks are installed."""
        return self.agents.get(agent) or AGENTS[agent].default_mode


def parse_wait(value: object) -> float:
    wait = durations.parse(str(value))
    if wait < 1:
        raise ValueError("the wait must be at least 1s")
    return wait


def _version(value: object) -> None:
    if value != VERSION:
        raise ValueError(f"this Sayso reads version {VERSION}, not {value!r}")


def _mode(agent: str, value: object) -> Mode:
    if agent not in AGENTS:
        raise ValueError("there is no such agent")
    return Mode(_one_of((Mode.OFF, *AGENTS[agent].modes), value))


def _one_of(choices: tuple[str, ...], value: object) -> str:
    given = str(value).strip().lower()
    if given not in choices:
        raise ValueError(f"{value!r} is not one of {', '.join(choices)}")
    return given


def _switch(value: object) -> bool:
    return _one_of(("true", "false"), value) == "true"


def _companion(value: object) -> str:
    if str(value).strip().lower() == "off":
        return "off"
    from sayso.config import companion_files

    return _one_of(("off", *companion_files.files()), value)


def parse_host(value: object) -> str:
    host = value.strip() if isinstance(value, str) else ""
    if not re.fullmatch(r"[\w\[][\w.@:%/+\[\]-]*", host):
        raise ValueError(f"{value!r} is not a host; write it like box or me@box.example")
    return host


def _hosts(value: object) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(parse_host, value if isinstance(value, list) else [value])))


_SETTINGS: dict[str, Callable[[object], Any]] = {
    "version": _version,
    "wait": parse_wait,
    "theme": partial(_one_of, THEMES),
    "gate": partial(_one_of, GATES),
    "log_commands": _switch,
    "companion": _companion,
    "mcp_replies": _switch,
    "mcp_messages": _switch,
    "hosts": _hosts,
}
_TABLES: dict[str, Callable[[str, object], Any]] = {
    "agents": _mode,
    "keys": keymap.parse,
    "alerts": alert_settings.parse,
}


def load(path: Path | None = None, skip: str = "") -> Config:
    path = path or paths.config_file()
    raw, text = toml_file.read(path)
    if skip:
        raw.pop(skip, None)
    values: dict[str, Any] = {}
    for key, value in raw.items():
        at: tuple[str, ...] = (key,)
        try:
            if key in _SETTINGS:
                values[key] = _SETTINGS[key](value)
            elif key not in _TABLES:
                raise ValueError("there is no such setting")
            elif not isinstance(value, dict):
                raise ValueError(f"this must be a table, [{key}]")
            else:
                values[key] = {}
                for name, item in value.items():
                    at = key, name
                    values[key][name] = _TABLES[key](name, item)
        except ValueError as error:
            raise TomlError(path, toml_file.line_of(text, at), f"{'.'.join(at)}: {error}") from None
    if clash := keymap.clash(values.get("keys", {})):
        raise TomlError(path, toml_file.line_of(text, ("keys", clash[0])), f"keys.{clash[0]}: {clash[1]}")
    values.pop("version", None)
    return Config(**values)


def appearance() -> Config:
    """Enough for a first frame. Checking agents' modes would load their adapters."""
    try:
        return load(skip="agents")
    except TomlError:
        return Config()


def watch() -> Watched[Config]:
    """The config in force, which follows its file."""
    return Watched(paths.config_file(), load, appearance())


def save(key: str, value: object, table: str = "") -> None:
    load()
    with toml_file.editing(paths.config_file(), _TEMPLATE) as document:
        (document.setdefault(table, {}) if table else document)[key] = value
