"""Rules, arranged so that a request meets only those that could match it."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache

from sayso.policy.rules.model import Match, Rule
from sayso.policy.rules.patterns import pattern_words
from sayso.policy.shell.grammar import NotUnderstood, parse_line
from sayso.policy.shell.options import program_name

_CACHED_PATTERNS = 8192
_ABSOLUTE_PATH = re.compile(r"""/[^\s'";|&]+""")


class RuleIndex:
    """Make one for each change of the rules."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._rules = list(rules)
        self._allowing: dict[tuple[Match, Hashable], list[Rule]] = defaultdict(list)
        self._denying: dict[str, list[Rule]] = defaultdict(list)
        self._visiting: dict[str | None, list[Rule]] = defaultdict(list)
        self._naming_file: dict[str, list[Rule]] = defaultdict(list)
        self.denies_commands = False
        for rule in self._rules:
            if rule.effect == "allow":
                self._add_allowing(rule)
            else:
                self._add_denying(rule)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._rules)

    def allowing(self, match: Match, key: Hashable) -> list[Rule]:
        """A `prefix` has its program as key, a `command` its text and its words, and a `path` none."""
        return self._allowing.get((match, key), [])

    def visiting(self, repository: str | None) -> list[Rule]:
        return self._visiting.get(repository, [])

    def naming_file(self, path: str) -> list[Rule]:
        """The rules of `rules.toml` whose command has this absolute path in it."""
        return self._naming_file.get(path, [])

    def denying(self, programs: Iterable[str]) -> list[Rule]:
        """The deny rules for these programs, and all those that name none."""
        return [rule for name in dict.fromkeys(["", *programs]) for rule in self._denying.get(name, [])]

    def _add_allowing(self, rule: Rule) -> None:
        for key in _keys(rule.match, rule.pattern):
            self._allowing[rule.match, key].append(rule)
        self._visiting[rule.visits].append(rule)
        if rule.sandbox is None and rule.match in ("command", "prefix"):
            for path in _ABSOLUTE_PATH.findall(rule.pattern):
                self._naming_file[path].append(rule)

    def _add_denying(self, rule: Rule) -> None:
        is_for_commands = rule.match in ("command", "prefix")
        self.denies_commands |= is_for_commands
        words = pattern_words(rule.pattern) if is_for_commands else None
        self._denying[program_name(words[0]) if words else ""].append(rule)


@lru_cache(_CACHED_PATTERNS)
def _keys(match: Match, pattern: str) -> tuple[Hashable, ...]:
    if match == "path":
        return (None,)
    if match in ("tool", "set"):
        return (pattern,)
    try:
        first, *others = parse_line(pattern).commands
    except NotUnderstood:
        return ()
    if match == "prefix":
        return (first.words[0].text,)
    if match == "action":
        return (tuple(word.text for word in first.words),)
    if others or first.reads or first.writes or first.has_heredoc:
        return (pattern.strip(),)
    return (pattern.strip(), tuple(first.words))
