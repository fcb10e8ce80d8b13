"""Working out the settings in force from a config file that may have problems.

A problem in one entry changes no other, and never allows more than before:

- A bad entry keeps its last good value, or else its default. If the file does not parse, every entry does.
- A setting that is declared `cautious` takes its default instead.
- A mode that is in doubt never takes its default. With no last good value, it is what the hooks show.
  A line that still names a stricter mode is obeyed.
- A mode other than the default outlives its entry, because a file that was cut short may still parse.
"""

import re
from pathlib import Path
from typing import Any, NamedTuple

from sayso.agents import AGENTS
from sayso.config import entries, keymap, last_good
from sayso.config.entries import BadEntry, ConfigEntry, Entries
from sayso.config.schema import SETTINGS, Config
from sayso.core.modes import Mode
from sayso.fileedit import files
from sayso.storage import toml_file, toml_lines
from sayso.storage.toml_file import TomlError
from sayso.storage.toml_lines import KeyPath

_WHOLE_FILE: KeyPath = ()
_STRICTNESS = (Mode.APPROVE, Mode.GATE, Mode.WATCH, Mode.OFF)  # by how little Sayso may allow


class ConfigProblem(NamedTuple):
    """Something wrong in the config. Its key is empty if the whole file cannot be read."""

    key: KeyPath
    line: int | None
    cause: str

    @property
    def text(self) -> str:
        """Such as `alerts.codex: done: there is no such event`."""
        if not self.key:
            return self.cause
        return ": ".join([".".join(self.key[:2]), *self.key[2:], self.cause])


class ConfigReading(NamedTuple):
    """The settings in force, and what is wrong with their file."""

    config: Config
    problems: tuple[ConfigProblem, ...]
    good_values: dict[str, Any]  # what to store as the last good values
    modes_in_doubt: tuple[str, ...]  # the agents whose mode does not come from the file


def read(path: Path, *, with_modes: bool = True) -> ConfigReading:
    """Without modes no adapter is loaded, and every agent counts as off."""
    earlier = _last_good(with_modes)
    try:
        document, text = read_toml(path)
    except TomlError as error:
        problem = ConfigProblem(_WHOLE_FILE, error.line, error.cause)
        return _reading(earlier, [problem], list(AGENTS), _text_of(path), with_modes=with_modes)

    parsed = _parse(document, with_modes)
    in_doubt = _agents_in_doubt(parsed.good, parsed.bad)
    doubted_keys = [bad.key for bad in parsed.bad] + [("agents", name) for name in in_doubt]
    if any(_is_unknown_action(bad.key) for bad in parsed.bad):
        doubted_keys.append(("keys",))  # it may be half of a swap
    in_force = _chosen_modes(earlier) | _entries_under(earlier, doubted_keys) | parsed.good
    bad_entries = parsed.bad + _drop_clashing_keys(in_force, parsed.good, earlier)
    return _reading(in_force, _locate(bad_entries, text), in_doubt, text, with_modes=with_modes)


def read_toml(path: Path) -> tuple[dict[str, Any], str]:
    """Raises TomlError."""
    document, text = toml_file.read(path)
    # A missing file means the defaults, but a link to one means that the user's settings are out of reach.
    if not text and path.is_symlink() and not path.exists():
        raise TomlError(path, None, "it is a link to a file that is missing")
    return document, text


def _text_of(path: Path) -> str:
    """What can be read of a file that does not parse."""
    try:
        return (files.read(path) or b"").decode(errors="replace")
    except files.SettingsError:
        return ""


def _parse(document: dict[str, Any], with_modes: bool) -> entries.ParsedEntries:
    if not with_modes:
        document = {name: value for name, value in document.items() if name != "agents"}
    return entries.parse(document)


def _last_good(with_modes: bool) -> Entries:
    stored = _parse(last_good.load(), with_modes).good
    cautious = [key for key, setting in SETTINGS.items() if setting.cautious]
    return {key: entry for key, entry in stored.items() if key not in cautious}


def _entries_under(source: Entries, keys: list[KeyPath]) -> Entries:
    """The entries with these keys, and those in tables with these keys."""
    return {key: entry for key, entry in source.items() if any(key[: len(table)] == table for table in keys)}


def _locate(bad_entries: list[BadEntry], text: str) -> list[ConfigProblem]:
    if not bad_entries:
        return []
    statements = list(toml_lines.statements(text))
    problems = [
        ConfigProblem(bad.key, toml_lines.find_line(statements, bad.key), bad.cause) for bad in bad_entries
    ]
    return sorted(problems, key=lambda problem: problem.line or 0)


def _reading(
    in_force: Entries, problems: list[ConfigProblem], in_doubt: list[str], text: str, *, with_modes: bool
) -> ConfigReading:
    good_values = entries.to_document(in_force)
    last_good_modes = entries.values_in(in_force, "agents")
    if with_modes:
        modes = {name: _mode_in_doubt(name, last_good_modes.get(name), text) for name in in_doubt}
    else:
        modes = dict.fromkeys(AGENTS, Mode.OFF)
    mode_entries = {("agents", name): ConfigEntry(mode.value, mode) for name, mode in modes.items()}
    config = entries.to_config(in_force | mode_entries)
    return ConfigReading(config, tuple(problems), good_values, tuple(in_doubt))


# Modes


def _chosen_modes(source: Entries) -> Entries:
    """The modes that differ from their agent's default."""
    return {
        key: entry
        for key, entry in source.items()
        if key[0] == "agents" and entry.value is not AGENTS[key[1]].default_mode
    }


def _mode_in_doubt(name: str, last_good_mode: Mode | None, text: str) -> Mode:
    mode = last_good_mode or _installed_mode(name)
    # The user may have made the mode stricter in the very edit that broke the file.
    line = re.search(
        rf"""(?mi)^[ \t]*(?:agents\.)?["']?{name}["']?[ \t]*=[ \t]*["']?(off|watch|gate)\b""", text
    )
    if line is None:
        return mode
    written = Mode(line[1].lower())
    is_possible = written in (Mode.OFF, *AGENTS[name].modes)
    if is_possible and _STRICTNESS.index(written) > _STRICTNESS.index(mode):
        return written
    return mode


def _agents_in_doubt(good: Entries, bad_entries: list[BadEntry]) -> list[str]:
    """The agents with no good mode in the file, though the user may have meant to give one."""
    in_doubt = set()
    for bad in bad_entries:
        match bad.key:
            case ("agents", name) if name in AGENTS:
                in_doubt.add(name)
            case _ if _may_be_a_mode(bad.key, bad.written):
                in_doubt.update(AGENTS)
    return [name for name in AGENTS if name in in_doubt and ("agents", name) not in good]


def _may_be_a_mode(key: KeyPath, written: object) -> bool:
    """True for a misspelt agent, and for modes under a header that is misspelt or missing."""
    if key[0].lower() in ("agents", "agent"):
        return True
    if isinstance(written, dict):
        return any(_names_a_mode(name, value) for name, value in written.items())
    return _names_a_mode(key[-1], written)


def _names_a_mode(name: str, written: object) -> bool:
    return name.lower() in AGENTS and isinstance(written, str)


def _installed_mode(name: str) -> Mode:
    from sayso.config.installed_mode import installed_mode  # it loads what the first frame does without

    return installed_mode(AGENTS[name])


# Keys


def _is_unknown_action(key: KeyPath) -> bool:
    return key[0] == "keys" and key[-1] not in keymap.BINDINGS


def _drop_clashing_keys(in_force: Entries, from_file: Entries, earlier: Entries) -> list[BadEntry]:
    """Take clashing key bindings out of `in_force`. Returns those of them that the file has."""
    bad_entries = []
    unreported = set(from_file)
    # The binding that replaces a dropped one can clash in its turn.
    while clashes := keymap.clashes(entries.values_in(in_force, "keys")):
        causes: dict[KeyPath, str] = {("keys", action): cause for action, cause in clashes.items()}
        # A last good binding gives way to one that is in the file now.
        if fallbacks := causes.keys() - unreported:
            for key in fallbacks:
                del in_force[key]
            continue
        for key, cause in causes.items():
            bad_entries.append(BadEntry(key, in_force.pop(key).written, cause))
            unreported.remove(key)
            if key in earlier:
                in_force[key] = earlier[key]
    return bad_entries
