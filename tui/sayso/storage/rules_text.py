"""The text of a rules file: the rule in each of its sections, and adding and dropping sections."""

import re
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from sayso.policy.rules import Rule
from sayso.storage import paths, rule_table, toml_file, toml_lines
from sayso.storage.toml_file import TomlError
from sayso.storage.toml_lines import TomlStatement

VERSION = 1
_BEFORE_HEADER = re.compile(r"^(?=\[\[rule\]\])", re.MULTILINE)


class Section(NamedTuple):
    """A rule, and the text from its [[rule]] header up to the next."""

    rule: Rule
    text: str


@dataclass(frozen=True)
class RulesText:
    """A file with no mistake in it. Its head and its sections make up the whole text."""

    path: Path
    head: str
    sections: tuple[Section, ...]

    @property
    def text(self) -> str:
        return self.head + "".join(section.text for section in self.sections)

    @property
    def rules(self) -> list[Rule]:
        """A rule that is written twice comes once."""
        return list({section.rule.id: section.rule for section in self.sections}.values())

    def line_of_id(self, rule_id: str) -> int | None:
        line = self.head.count("\n")
        for rule, text in self.sections:
            if rule.id == rule_id:
                return line + (toml_file.line_of(text, ("rule", "id")) or 1)
            line += text.count("\n")
        return None

    def without(self, is_dropped: Callable[[Rule], bool]) -> str:
        """The text without these rules, and without the blank line above each. Comments stay."""
        lines = self.text.split("\n")
        dropped: set[int] = set()
        start = self.head.count("\n")
        for rule, text in self.sections:
            if is_dropped(rule):
                for statement in toml_lines.statements(text):
                    dropped.update(start + number for number in statement.lines)
                if start > 0 and not lines[start - 1].strip():
                    dropped.add(start - 1)
            start += text.count("\n")
        return "\n".join(line for number, line in enumerate(lines) if number not in dropped)


def with_rules(text: str, rules: Iterable[Rule]) -> str:
    for rule in rules:
        text = text.removesuffix("\n") + "\n\n" + rule_table.to_toml(rule_table.from_rule(rule))
    return text


def holds_grants(path: Path) -> bool:
    return path.name == paths.grants_file().name


def parse(path: Path, text: str, known: Iterable[Section] = ()) -> RulesText:
    """The `known` sections, from an earlier reading of the file, are not parsed again. Raises TomlError."""
    try:
        return _parse_by_section(path, text, {section.text: section.rule for section in known})
    except (ValueError, RecursionError):
        return _parse_whole(path, text)


def _parse_by_section(path: Path, text: str, known: dict[str, Rule]) -> RulesText:
    """Raises ValueError for all that is unusual or wrong, which takes the whole text to judge.

    A cut at a header inside a string leaves that string open, so it never goes unnoticed.
    """
    head, *texts = _BEFORE_HEADER.split(text)
    if repr(tomllib.loads(head)) not in ("{}", repr({"version": VERSION})):  # by `repr`, since True == 1
        raise ValueError("the head holds more than the version")
    is_grant = holds_grants(path)
    sections = tuple(Section(known.get(text) or _only_rule(text, is_grant=is_grant), text) for text in texts)
    if len({section.rule.id for section in sections}) != len(sections):
        raise ValueError("an id is used twice")
    return RulesText(path, head, sections)


def _only_rule(text: str, *, is_grant: bool) -> Rule:
    (tables,) = tomllib.loads(text).values()
    (table,) = tables
    return rule_table.to_rule(table, is_grant=is_grant)


def _parse_whole(path: Path, text: str) -> RulesText:
    values = toml_file.parse(path, text)
    statements = list(toml_lines.statements(text))
    sections = _rule_sections(statements)
    _check_top_level(path, values, statements, header_count=len(sections))

    rules = []
    by_id: dict[str, Rule] = {}
    for table, section in zip(values.get("rule", []), sections, strict=True):
        try:
            rule = rule_table.to_rule(table, is_grant=holds_grants(path))
        except rule_table.BadRuleKey as error:
            raise TomlError(path, toml_lines.find_line(section, ("rule", error.key)), str(error)) from None
        # The same rule written twice with no id is one rule.
        is_repeat = "id" not in table and by_id.get(rule.id) == rule
        if rule.id in by_id and not is_repeat:
            line = toml_lines.find_line(section, ("rule", "id"))
            raise TomlError(path, line, f'another rule has the id "{rule.id}"')
        by_id[rule.id] = rule
        rules.append(rule)
    head, *texts = _cut_before_lines(text, [section[0].lines.start for section in sections])
    return RulesText(path, head, tuple(map(Section, rules, texts)))


def _cut_before_lines(text: str, numbers: list[int]) -> list[str]:
    lines = re.split(r"(?<=\n)", text)
    return ["".join(lines[start:stop]) for start, stop in pairwise([0, *numbers, len(lines)])]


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
