"""The rules file: TOML that Sayso writes and people may edit."""

import hashlib
import math
import os
import re
import secrets
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Any, get_args

from sayso.policy.rules import Effect, Match, Rule, check
from sayso.storage import toml_file
from sayso.storage.paths import tilde

VERSION = 1
_MATCHES: tuple[Match, ...] = get_args(Match)
_KEYS = ("id", "effect", *_MATCHES, "project", "session", "expires")
_TEMPLATE = f"""\
# Sayso's rules. You may edit this file. While it has a fault, it allows nothing.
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
_TOKEN = re.compile(
    r'"""(?:\\.|[^\\])*?"{3,5}|' r"'''.*?'{3,5}|" r""""(?:\\.|[^"\\])*"|'[^']*'|#[^\n]*|[\[\]\n]""", re.DOTALL
)


class RulesError(toml_file.BadFile):
    """A rules file that cannot be used, as `PATH:LINE: cause`."""


class _Fault(ValueError):
    def __init__(self, key: str, cause: str) -> None:
        super().__init__(cause)
        self.key = key


@dataclass(frozen=True)
class _Statement:
    """A table header or a `key = value`, and the lines that it takes, counted from 0."""

    key: str
    is_header: bool
    lines: range


@dataclass(frozen=True)
class _Entry:
    rule: Rule
    statements: list[_Statement]


def load(path: Path) -> list[Rule]:
    """Every rule in the file, expired ones too. A missing file has none."""
    with _reporting():
        return list(dict.fromkeys(entry.rule for entry in _entries(path, *toml_file.read(path))))


def add(path: Path, rule: Rule, now: float) -> Rule:
    """Save the rule and return it as `load` will. If the file has the same rule, return that one."""
    import tomlkit

    try:
        table = _table(replace(rule, id=rule.id or secrets.token_hex(3)))
        new = _rule(table)
    except (ValueError, OverflowError) as error:
        raise RulesError(f"{path}: {error}") from None
    with _editing(path) as draft:
        expired = [e for e in draft.entries if e.rule.expires is not None and e.rule.expires <= now]
        kept = [entry.rule for entry in draft.entries if entry not in expired]
        draft.drop(expired)
        for other in kept:
            if replace(other, id=new.id) == new:
                return other
        if any(other.id == new.id for other in kept):
            raise RulesError(f'{path}: another rule has the id "{new.id}"')
        draft.text = draft.text.removesuffix("\n") + "\n\n[[rule]]\n" + tomlkit.dumps(table)
    return new


def remove(path: Path, rule_id: str) -> Rule:
    with _editing(path) as draft:
        found = [entry for entry in draft.entries if entry.rule.id == rule_id]
        if not found:
            raise RulesError(f'{path}: no rule has the id "{rule_id}"')
        draft.drop(found)
    return found[0].rule


@dataclass
class _Draft:
    text: str
    entries: list[_Entry]

    def drop(self, entries: list[_Entry]) -> None:
        # By line, because tomlkit would take the comment above the next rule with the table before it.
        lines = self.text.split("\n")
        gone = {number for entry in entries for statement in entry.statements for number in statement.lines}
        above = {entry.statements[0].lines.start - 1 for entry in entries}
        gone |= {number for number in above if number >= 0 and not lines[number].strip()}
        self.text = "\n".join(line for number, line in enumerate(lines) if number not in gone)


@contextmanager
def _editing(path: Path) -> Iterator[_Draft]:
    import tomlkit

    with _reporting(), toml_file.editing(path, _TEMPLATE) as document:
        values, text = toml_file.read(path)
        draft = _Draft(text if text.strip() else _TEMPLATE, _entries(path, values, text))
        yield draft
        try:
            tomllib.loads(draft.text)
        except tomllib.TOMLDecodeError as error:
            raise RulesError(f"{path}: the rule cannot be written as TOML: {error}") from None
        document.body[:] = tomlkit.parse(draft.text).body


@contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except toml_file.TomlError as error:
        raise RulesError(str(error)) from None


def _entries(path: Path, values: dict[str, Any], text: str) -> list[_Entry]:
    statements = list(_statements(text))
    sections: list[list[_Statement]] = [[]]
    for statement in statements:
        if statement.is_header and statement.key == "rule":
            sections.append([])
        sections[-1].append(statement)

    def fault(among: list[_Statement], key: str, cause: str) -> RulesError:
        lines = [statement.lines.start for statement in among if statement.key == key]
        return RulesError(f"{path}:{(lines[0] if lines else among[0].lines.start) + 1}: {cause}")

    version = values.get("version", VERSION)
    if type(version) is not int or version < 1:
        raise fault(statements, "version", f"version must be the number {VERSION}, with no quotes")
    if version > VERSION:
        raise fault(statements, "version", f"version {version} needs a newer Sayso")
    for key in values:
        if key not in ("version", "rule"):
            raise fault(statements, key, f'unknown key "{key}"; each rule starts with a [[rule]] line')
    tables = values.get("rule", [])
    if not isinstance(tables, list) or len(tables) != len(sections) - 1 or ("rule" in values and not tables):
        raise fault(statements, "rule", "each rule must start with a [[rule]] line")

    entries = []
    seen: dict[str, Rule] = {}
    for table, section in zip(tables, sections[1:], strict=True):
        try:
            rule = _rule(table)
        except _Fault as error:
            raise fault(section, error.key, str(error)) from None
        # The same rule written twice with no id is one rule.
        if rule.id in seen and ("id" in table or seen[rule.id] != rule):
            raise fault(section, "id", f'another rule has the id "{rule.id}"')
        seen[rule.id] = rule
        entries.append(_Entry(rule, section))
    return entries


def _statements(text: str) -> Iterator[_Statement]:
    """tomllib gives no positions, so find them in text that it has accepted."""
    text += "\n"
    start = line = depth = 0
    for token in _TOKEN.finditer(text):
        depth += {"[": 1, "]": -1}.get(token[0], 0)
        if token[0] == "\n" and not depth:
            source = text[start : token.end()]
            lines = range(line, line + source.count("\n"))
            if key := re.match(r"""\s*(\[*)\s*(?!#)(?=\S)([^=\]]*)""", source):
                yield _Statement(key[2].strip().strip("\"'"), bool(key[1]), lines)
            start, line = token.end(), lines.stop


def _rule(table: dict[str, Any]) -> Rule:
    for key, value in table.items():
        if key not in _KEYS:
            raise _Fault(key, f'unknown key "{key}"; a rule has {", ".join(_KEYS)}')
        if key != "expires" and not isinstance(value, str):
            raise _Fault(key, f"{key} must be text in quotes")
        if key != "expires" and not value.strip():
            raise _Fault(key, f"the {key} is empty")
        if key != "expires" and re.search("[\0\ud800-\udfff]", value):
            raise _Fault(key, f"the {key} holds a character that is not text")
    effect: Effect = table.get("effect", "").strip().lower()
    if effect not in get_args(Effect):
        raise _Fault("effect", 'effect must be "allow" or "deny"')
    matches = [match for match in _MATCHES if match in table]
    if len(matches) != 1:
        raise _Fault(matches[-1] if matches else "", f"a rule needs exactly one of {', '.join(_MATCHES)}")
    match = matches[0]
    pattern = os.path.expanduser(table[match].strip()) if match == "path" else table[match].strip()
    try:
        check(match, pattern, effect)
    except ValueError as error:
        raise _Fault(match, str(error)) from None
    # Calls come with resolved paths. An allow path stays as written: a link put there must not widen it.
    if match == "path" and effect == "deny":
        pattern = _resolved(pattern)
    project = table.get("project")
    if project is not None:
        project = os.path.expanduser(project.strip())
        if not os.path.isabs(project):
            raise _Fault("project", "project must be an absolute folder, or start with ~/")
        project = _resolved(project)
    rule = Rule("", effect, match, pattern, project, table.get("session"), _epoch(table.get("expires")))
    derived = hashlib.sha256(repr((effect, match, pattern, project, rule.session, rule.expires)).encode())
    return replace(rule, id=table.get("id", "").strip() or derived.hexdigest()[:8])


def _resolved(path: str) -> str:
    try:
        return os.path.realpath(path)
    except UnicodeEncodeError:  # The locale cannot spell it, so there is no link to follow.
        return os.path.normpath(path)


def _epoch(value: object) -> float | None:
    """A time with no offset is local, and a bare date means the start of that day."""
    if value is None:
        return None
    if not isinstance(value, date):
        raise _Fault("expires", "expires must be a date-time with no quotes, such as 2030-01-31T18:00:00Z")
    try:
        return (value if isinstance(value, datetime) else datetime.combine(value, time())).timestamp()
    except (ValueError, OverflowError):
        raise _Fault("expires", "expires is out of range") from None


def _table(rule: Rule) -> dict[str, Any]:
    expires = None if rule.expires is None else datetime.fromtimestamp(math.ceil(rule.expires), UTC)
    table = {"id": rule.id, "effect": rule.effect, rule.match: rule.pattern}
    scope = {"project": rule.project, "session": rule.session, "expires": expires}
    return table | {key: value for key, value in scope.items() if value is not None}


def scope(rule: Rule) -> str:
    """Where a rule applies, in words."""
    session = rule.session and f"in session {rule.session[: rule.session.find(':') + 9]}"
    return ", ".join(filter(None, (session, rule.project and f"in {tilde(rule.project)}"))) or "everywhere"
