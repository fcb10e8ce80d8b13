"""The rules file: TOML that Sayso writes and people may edit."""

import secrets
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sayso.policy.rules import Rule
from sayso.storage import rule_table, toml_file, toml_lines
from sayso.storage.paths import tilde
from sayso.storage.toml_file import TomlError
from sayso.storage.toml_lines import TomlStatement

VERSION = 1
_ID_BYTES = 3
_SHOWN_SESSION_ID_LENGTH = 8
_TEMPLATE = f"""\
# Sayso's rules. You may edit this file. While it has a mistake, it allows nothing.
#
# Each [[rule]] has effect = "allow" or "deny" (deny wins), and one of:
#   command = "npm test"              this exact command
#   prefix = "git status"             commands that start with these words
#   tool = "WebSearch"                every use of this tool
#   path = "~/shop/docs"              file tools on this file, folder or glob
# It may also have:
#   project = "~/shop"                only in this folder and below
#   expires = 2030-01-31T18:00:00Z    only until then

version = {VERSION}
"""


class RulesError(toml_file.BadFile):
    """A rules file that cannot be used, as `PATH:LINE: cause`."""


@dataclass(frozen=True)
class _Entry:
    """A rule, and the statements that it is written in. The first is its [[rule]] header."""

    rule: Rule
    statements: list[TomlStatement]


@dataclass
class _Draft:
    """The file's text while it is edited, and the entries that it had at the start."""

    text: str
    entries: list[_Entry]

    def append(self, table: dict[str, Any]) -> None:
        import tomlkit  # slow to import, and a hub that starts only reads

        self.text = self.text.removesuffix("\n") + "\n\n[[rule]]\n" + tomlkit.dumps(table)

    def drop(self, entries: list[_Entry]) -> None:
        """Remove each entry, and the blank line above it."""
        # By line, because tomlkit would take the comment above the next rule with the table before it.
        lines = self.text.split("\n")
        dropped: set[int] = set()
        for entry in entries:
            for statement in entry.statements:
                dropped.update(statement.lines)
            above = entry.statements[0].lines.start - 1
            if above >= 0 and not lines[above].strip():
                dropped.add(above)
        self.text = "\n".join(line for number, line in enumerate(lines) if number not in dropped)


def load(path: Path) -> list[Rule]:
    """Every rule in the file, expired ones too. A missing file has none."""
    with _as_rules_error():
        entries = _parse(path, *toml_file.read(path))
    return list(dict.fromkeys(entry.rule for entry in entries))


def add(path: Path, rule: Rule, now: float) -> Rule:
    """Save the rule and return it as `load` will. If the file has the same rule, return that one."""
    try:
        table = rule_table.from_rule(replace(rule, id=rule.id or secrets.token_hex(_ID_BYTES)))
        new = rule_table.to_rule(table)
    except (ValueError, OverflowError) as error:
        raise RulesError(f"{path}: {error}") from None
    with _editing(path) as draft:
        draft.drop([entry for entry in draft.entries if _has_expired(entry.rule, now)])
        kept = [entry.rule for entry in draft.entries if not _has_expired(entry.rule, now)]
        for other in kept:
            if replace(other, id=new.id) == new:
                return other
        if any(other.id == new.id for other in kept):
            raise RulesError(f'{path}: another rule has the id "{new.id}"')
        draft.append(table)
    return new


def remove(path: Path, rule_id: str) -> Rule:
    with _editing(path) as draft:
        found = [entry for entry in draft.entries if entry.rule.id == rule_id]
        if not found:
            raise RulesError(f'{path}: no rule has the id "{rule_id}"')
        draft.drop(found)
    return found[0].rule


def scope(rule: Rule) -> str:
    """Where a rule applies, in words."""
    places = []
    if rule.session:
        id_start = rule.session.find(":") + 1  # after the agent's name
        places.append(f"in session {rule.session[: id_start + _SHOWN_SESSION_ID_LENGTH]}")
    if rule.project:
        places.append(f"in {tilde(rule.project)}")
    return ", ".join(places) or "everywhere"


def _has_expired(rule: Rule, now: float) -> bool:
    return rule.expires is not None and rule.expires <= now


@contextmanager
def _as_rules_error() -> Iterator[None]:
    try:
        yield
    except TomlError as error:
        raise RulesError(str(error)) from None


@contextmanager
def _editing(path: Path) -> Iterator[_Draft]:
    import tomlkit  # slow to import, and a hub that starts only reads

    with _as_rules_error(), toml_file.editing(path, _TEMPLATE) as document:
        values, text = toml_file.read(path)
        draft = _Draft(text if text.strip() else _TEMPLATE, _parse(path, values, text))
        yield draft
        try:
            tomllib.loads(draft.text)
        except tomllib.TOMLDecodeError as error:
            raise RulesError(f"{path}: the rule cannot be written as TOML: {error}") from None
        document.body[:] = tomlkit.parse(draft.text).body


def _parse(path: Path, values: dict[str, Any], text: str) -> list[_Entry]:
    """Raises TomlError."""
    statements = list(toml_lines.statements(text))
    sections = _rule_sections(statements)
    _check_top_level(path, values, statements, header_count=len(sections))

    entries = []
    by_id: dict[str, Rule] = {}
    for table, section in zip(values.get("rule", []), sections, strict=True):
        try:
            rule = rule_table.to_rule(table)
        except rule_table.BadRuleKey as error:
            raise TomlError(path, toml_lines.find_line(section, ("rule", error.key)), str(error)) from None
        # The same rule written twice with no id is one rule.
        is_repeat = "id" not in table and by_id.get(rule.id) == rule
        if rule.id in by_id and not is_repeat:
            line = toml_lines.find_line(section, ("rule", "id"))
            raise TomlError(path, line, f'another rule has the id "{rule.id}"')
        by_id[rule.id] = rule
        entries.append(_Entry(rule, section))
    return entries


def _rule_sections(statements: list[TomlStatement]) -> list[list[TomlStatement]]:
    """The statements of each rule, from its header up to the next."""
    sections: list[list[TomlStatement]] = []
    for statement in statements:
        if statement.is_header and statement.key == ("rule",):
            sections.append([])
        if sections:
            sections[-1].append(statement)
    return sections


def _check_top_level(
    path: Path, values: dict[str, Any], statements: list[TomlStatement], *, header_count: int
) -> None:
    def error_at(key: str, cause: str) -> TomlError:
        return TomlError(path, toml_lines.find_line(statements, (key,)), cause)

    version = values.get("version", VERSION)
    if type(version) is not int or version < 1:
        raise error_at("version", f"version must be the number {VERSION}, with no quotes")
    if version > VERSION:
        raise error_at("version", f"version {version} needs a newer Sayso")
    for key in values:
        if key not in ("version", "rule"):
            raise error_at(key, f'unknown key "{key}"; each rule starts with a [[rule]] line')
    if "rule" in values:
        tables = values["rule"]
        each_has_a_header = isinstance(tables, list) and header_count > 0 and len(tables) == header_count
        if not each_has_a_header:
            raise error_at("rule", "each rule must start with a [[rule]] line")
