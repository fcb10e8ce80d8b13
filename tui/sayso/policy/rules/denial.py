"""Deny rules, which match generously."""

from dataclasses import replace
from fnmatch import fnmatchcase

from sayso.policy.paths import folded
from sayso.policy.rules.coverage import line_of
from sayso.policy.rules.index import RuleIndex
from sayso.policy.rules.model import Query, Rule
from sayso.policy.rules.parts import Part
from sayso.policy.rules.patterns import path_matches, pattern_words
from sayso.policy.shell.generous import find_commands
from sayso.policy.shell.grammar import Word
from sayso.policy.shell.model import Argv, Script, ShellCommand, unmarked
from sayso.policy.shell.options import program_name, subcommand_words


def script_to_check(index: RuleIndex, call: Query) -> Script:
    """The commands in the call. Its line is parsed only if a deny rule is about commands."""
    if call.command is not None and index.denies_commands:
        return find_commands(call.command, call.cwd)
    return Script((), complete=True)


def denying_rule(index: RuleIndex, call: Query, script: Script, now: float) -> Rule | None:
    programs = [command.name for command in script.commands]
    # The line may be a rule's exact text, whatever commands were found in it.
    words = pattern_words(call.command) if call.command and index.denies_commands else None
    if words:
        programs.append(program_name(words[0]))
    for rule in index.denying(programs):
        if rule.is_active(call.session, now) and _denies(rule, call, script):
            return rule
    return None


def possibly_denying_rule(index: RuleIndex, call: Query, script: Script, now: float) -> Rule | None:
    """A deny rule that may be meant for the call, which then gets a card.

    Allow rules follow links, wildcards and worktrees. None of these may lead round a deny rule.
    """
    parts = () if call.command is None else line_of(call).parts
    programs = [command.name for command in script.commands]
    for rule in index.denying(programs):
        if not rule.is_active(call.session, now) or not _is_near(rule, call, parts):
            continue
        if _denies(replace(rule, project=None), call, script):
            return rule
        if any(_may_deny_part(rule, part) for part in parts):
            return rule
    return None


def _is_near(rule: Rule, call: Query, parts: tuple[Part, ...]) -> bool:
    if call.repository and rule.project in call.repository.trees:
        return True
    return rule.applies_in(call.cwd) or any(rule.applies_in(each) for part in parts for each in part.folders)


def _may_deny_part(rule: Rule, part: Part) -> bool:
    if rule.match == "path":
        operands = part.signature.paths if part.signature else {}
        return any(_may_name(rule.pattern, path) for path in (*part.files, *operands))
    words = pattern_words(rule.pattern)
    if rule.match == "tool" or words is None:
        return False
    if not any(program_name(word.text) == program_name(words[0]) for word in part.words):
        return False
    if all(word.is_literal and not word.is_heredoc for word in part.words):
        return False
    return all(any(_may_become(word, wanted) for word in part.words) for wanted in words[1:])


def _may_become(word: Word, wanted: str) -> bool:
    text = folded(word.text)
    if word.starts_at_home:
        return fnmatchcase(folded(wanted), "*" + text.removeprefix("~"))
    if word.is_glob:
        return fnmatchcase(folded(wanted), text)
    return folded(wanted) == text


def _denies(rule: Rule, call: Query, script: Script) -> bool:
    starts_in_scope = rule.applies_in(call.cwd, call.repository)
    if rule.match == "tool":
        return starts_in_scope and rule.pattern == call.tool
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
    length = len(expected) if rule.match == "prefix" else None
    return any(_folded_operands(found)[:length] == expected for found in (argv[1:], subcommand_words(argv)))


def _folded_operands(words: Argv) -> Argv:
    """Any of them may be a path. Options keep their case, since `-d` is not `-D`."""
    return tuple(word if word.startswith("-") else folded(word) for word in words)
