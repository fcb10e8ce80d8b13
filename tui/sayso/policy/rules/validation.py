"""Refuse a rule that could never match."""

import re

from sayso.policy.rules.model import SETS, Effect, Match
from sayso.policy.rules.patterns import pattern_words
from sayso.policy.shell.grammar import NotUnderstood, parse_line
from sayso.policy.shell.strict import plain_commands, split_line


def check(match: Match, pattern: str, effect: Effect, *, is_grant: bool = False) -> None:
    """Raise ValueError for a rule that is empty or could never match. A grant may use the whole grammar."""
    if not pattern.strip():
        raise ValueError(f"the {match} is empty")
    _check_characters(match, pattern, effect)
    if effect == "deny" and match in ("action", "set"):
        raise ValueError("only an allow rule can name an action or a set")
    if match == "path":
        if not pattern.startswith("/") or ".." in pattern.split("/"):
            raise ValueError('a path must be absolute, without ".."; for any folder, start it with "/**/"')
    elif match == "tool":
        if pattern != pattern.strip() or "*" in pattern:
            raise ValueError("a tool is matched by its exact name, with no wildcard and no space around it")
    elif match == "prefix" and pattern_words(pattern) is None:
        raise ValueError(
            'a prefix is the first words of one command, such as "git status", with no wildcard, operator, '
            "variable or redirection"
        )
    elif match == "set":
        if pattern not in SETS:
            raise ValueError(f"a set is one of {', '.join(SETS)}")
    elif match == "action":
        if len(split_line(pattern) or ()) != 1:
            raise ValueError('an action is the plain words of one command, such as "npm test"')
    elif match == "command" and is_grant:
        try:
            parse_line(pattern)
        except NotUnderstood as error:
            raise ValueError(f"no rule can allow this command, as {error}") from None
    elif effect == "allow" and plain_commands(pattern) is None:
        raise ValueError(
            "this rule would never match: it has a substitution, wildcard, variable, redirection into a "
            "file, or shell syntax beyond plain words joined by &&, ||, | and ;"
        )


def _check_characters(match: Match, pattern: str, effect: Effect) -> None:
    if "\0" in pattern or re.search("[\ud800-\udfff]", pattern):
        raise ValueError(f"the {match} holds a character that is not text")
    # A path, or the exact text of a denied command, can match with any other character in it.
    if match == "path" or (match == "command" and effect == "deny"):
        return
    for character in pattern:
        if not character.isprintable() and character not in "\t\n":
            raise ValueError(f"the {match} holds the invisible character U+{ord(character):04X}")
