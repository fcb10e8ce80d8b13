"""Which rules answer a call. Deny rules match generously, allow rules only beyond doubt."""

import posixpath
from collections.abc import Sequence
from typing import NamedTuple

from sayso.policy.paths import folded
from sayso.policy.rules.model import Query, Rule
from sayso.policy.rules.patterns import path_matches, pattern_words
from sayso.policy.shell.generous import find_commands
from sayso.policy.shell.model import Argv, Script, ShellCommand, unmarked
from sayso.policy.shell.options import program_name, subcommand_words
from sayso.policy.shell.strict import plain_commands, wrapped_commands

# Each `cd` can double the folders that a line may be in. From this many on, the folder counts as unknown.
_MAX_FOLDERS = 64


def decide(rules: Sequence[Rule], call: Query, now: float) -> tuple[Rule, ...]:
    """One deny rule, or the allow rules that together cover the call, or nothing."""
    active = [rule for rule in rules if rule.is_active(call.session, now)]

    deny_rules = [rule for rule in active if rule.effect == "deny"]
    script = _script_to_check(deny_rules, call)
    for rule in deny_rules:
        if _denies(rule, call, script):
            return (rule,)

    if call.risky or not call.may_allow:
        return ()
    if not script.complete:  # A deny rule may match the part of the line that was not read.
        return ()
    allow_rules = [rule for rule in active if rule.effect == "allow" and rule.applies_in(call.cwd)]
    if call.command is None:
        used = _rules_allowing_tool(allow_rules, call)
    else:
        used = _rules_allowing_line(allow_rules, call, call.command)
    return tuple(dict.fromkeys(used))


def _names_tool(rule: Rule, call: Query) -> bool:
    return rule.match == "tool" and rule.pattern == call.tool


# Deny rules


def _script_to_check(deny_rules: list[Rule], call: Query) -> Script:
    """The commands in the call. Its line is parsed only if a deny rule is about commands."""
    if call.command is not None and any(rule.match in ("command", "prefix") for rule in deny_rules):
        return find_commands(call.command, call.cwd)
    return Script((), complete=True)


def _denies(rule: Rule, call: Query, script: Script) -> bool:
    starts_in_scope = rule.applies_in(call.cwd)
    if rule.match == "tool":
        return starts_in_scope and _names_tool(rule, call)
    if rule.match == "path":
        return starts_in_scope and any(_may_name(rule.pattern, path) for path in call.paths)
    if call.command is None:
        return False
    if starts_in_scope and call.command.strip() == rule.pattern.strip():
        return True
    words = pattern_words(rule.pattern)
    if words is None:
        return False
    for command in script.commands:
        if not _matches_generously(rule, words, command):
            continue
        # A line that enters the rule's project is subject to the rule too.
        if starts_in_scope or rule.applies_in(command.cwd):
            return True
    return False


def _may_name(pattern: str, path: str) -> bool:
    # Both, because folding can change how many characters there are for a `?`.
    return path_matches(pattern, path) or path_matches(folded(pattern), folded(path))


def _matches_generously(rule: Rule, words: Argv, command: ShellCommand) -> bool:
    """The program may be in any folder, and options may stand before its subcommand."""
    if command.name != program_name(words[0]):
        return False
    argv = tuple(map(unmarked, command.argv))
    expected = _folded_operands(words[1:])
    return any(
        _matches(rule, expected, _folded_operands(found)) for found in (argv[1:], subcommand_words(argv))
    )


def _folded_operands(words: Argv) -> Argv:
    """Any of them may be a path. Options keep their case, since `-d` is not `-D`."""
    return tuple(word if word.startswith("-") else folded(word) for word in words)


def _matches(rule: Rule, words: Argv, argv: Argv) -> bool:
    if rule.match == "command":
        return argv == words
    return _starts_with(argv, words)


def _starts_with(argv: Argv, words: Argv) -> bool:
    return argv[: len(words)] == words


# Allow rules


class _Grant(NamedTuple):
    """An allow rule with the words of its pattern. A tool rule has no words, and so covers any command."""

    rule: Rule
    words: Argv

    def covers(self, argv: Argv) -> bool:
        return _matches(self.rule, self.words, argv)


def _rules_allowing_tool(allow_rules: list[Rule], call: Query) -> list[Rule]:
    """A rule for the tool, or a rule for each of the call's paths, or none."""
    for rule in allow_rules:
        if _names_tool(rule, call):
            return [rule]
    path_rules = [rule for rule in allow_rules if rule.match == "path"]
    used = []
    for path in call.paths:
        matching = next((rule for rule in path_rules if path_matches(rule.pattern, path)), None)
        if matching is None:
            return []
        used.append(matching)
    return used


def _rules_allowing_line(allow_rules: list[Rule], call: Query, line: str) -> list[Rule]:
    """A rule for the whole line, or rules for every command in it, or none."""
    commands = plain_commands(line)
    if commands is None:
        return []
    for rule in allow_rules:
        if rule.match == "command" and rule.pattern.strip() == line.strip():
            return [rule]

    grants = _grants(allow_rules, call)
    used = []
    folders: set[str | None] = {call.cwd}
    for argv in commands:
        covering = _rules_allowing_command(grants, argv)
        if not covering:
            return []
        used.extend(covering)
        if argv[0] == "cd":
            folders = _folders_after_cd(argv, folders)
            grants = [grant for grant in grants if all(map(grant.rule.applies_in, folders))]
    return used


def _grants(allow_rules: list[Rule], call: Query) -> list[_Grant]:
    grants = []
    for rule in allow_rules:
        if _names_tool(rule, call):
            grants.append(_Grant(rule, ()))
        elif rule.match in ("command", "prefix"):
            words = pattern_words(rule.pattern)
            if words:
                grants.append(_Grant(rule, words))
    return grants


def _rules_allowing_command(grants: list[_Grant], argv: Argv) -> list[Rule]:
    """Rules for the command and for all that it wraps, or none."""
    used = []
    uncovered = [argv, *_wrapped(argv)]
    while uncovered:
        command = uncovered.pop(0)
        grant = next((grant for grant in grants if grant.covers(command)), None)
        if grant is None:
            return []
        used.append(grant.rule)
        # A wrapped command that the rule itself names, as `timeout 60 npm test` does, needs no second rule.
        for wrapped, named in zip(_wrapped(command), _wrapped(grant.words), strict=False):
            if _starts_with(wrapped, named) and wrapped in uncovered:
                uncovered.remove(wrapped)
    return used


def _wrapped(argv: Argv) -> list[Argv]:
    if not argv:
        return []
    return wrapped_commands(argv) or []


def _folders_after_cd(argv: Argv, folders: set[str | None]) -> set[str | None]:
    """Every folder that the line may now be in, with None for an unknown one.

    The earlier folders stay, because a `cd` may fail.
    """
    if len(folders) >= _MAX_FOLDERS:
        return folders | {None}
    return folders | {_cd_destination(argv, folder) for folder in folders}


def _cd_destination(argv: Argv, folder: str | None) -> str | None:
    names_one_folder = len(argv) == 2 and not argv[1].startswith(("-", "+"))
    if folder is None or not names_one_folder:
        return None
    return posixpath.normpath(posixpath.join(folder, argv[1]))
