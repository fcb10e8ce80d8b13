"""One rule, to and from its table in the rules file."""

import hashlib
import math
import os
import re
from dataclasses import replace
from datetime import UTC, date, datetime, time
from typing import Any, get_args

from sayso.policy.rules import Effect, Match, Rule, check

_MATCHES: tuple[Match, ...] = get_args(Match)
_KEYS = ("id", "effect", *_MATCHES, "project", "session", "expires")
_NOT_TEXT = "[\0\ud800-\udfff]"
_DERIVED_ID_LENGTH = 8


class BadRuleKey(ValueError):
    """A key of a rule's table is wrong or missing. With an empty key, the rule as a whole is wrong."""

    def __init__(self, key: str, cause: str) -> None:
        super().__init__(cause)
        self.key = key


def to_rule(table: dict[str, Any]) -> Rule:
    """Raises BadRuleKey."""
    for key, value in table.items():
        _check_entry(key, value)
    effect = _effect(table)
    match = _match(table)
    rule = Rule(
        id="",
        effect=effect,
        match=match,
        pattern=_pattern(table[match], match, effect),
        project=_project(table.get("project")),
        session=table.get("session"),
        expires=_expiry(table.get("expires")),
    )
    return replace(rule, id=table.get("id", "").strip() or _derived_id(rule))


def from_rule(rule: Rule) -> dict[str, Any]:
    table: dict[str, Any] = {"id": rule.id, "effect": rule.effect, rule.match: rule.pattern}
    if rule.project is not None:
        table["project"] = rule.project
    if rule.session is not None:
        table["session"] = rule.session
    if rule.expires is not None:
        table["expires"] = datetime.fromtimestamp(math.ceil(rule.expires), UTC)
    return table


def _check_entry(key: str, value: object) -> None:
    if key not in _KEYS:
        raise BadRuleKey(key, f'unknown key "{key}"; a rule has {", ".join(_KEYS)}')
    if key == "expires":
        return
    if not isinstance(value, str):
        raise BadRuleKey(key, f"{key} must be text in quotes")
    if not value.strip():
        raise BadRuleKey(key, f"the {key} is empty")
    if re.search(_NOT_TEXT, value):
        raise BadRuleKey(key, f"the {key} holds a character that is not text")


def _effect(table: dict[str, Any]) -> Effect:
    effect: Effect = table.get("effect", "").strip().lower()
    if effect not in get_args(Effect):
        raise BadRuleKey("effect", 'effect must be "allow" or "deny"')
    return effect


def _match(table: dict[str, Any]) -> Match:
    matches = [match for match in _MATCHES if match in table]
    if len(matches) != 1:
        key = matches[-1] if matches else ""
        raise BadRuleKey(key, f"a rule needs exactly one of {', '.join(_MATCHES)}")
    return matches[0]


def _pattern(written: str, match: Match, effect: Effect) -> str:
    pattern = written.strip()
    if match == "path":
        pattern = os.path.expanduser(pattern)
    try:
        check(match, pattern, effect)
    except ValueError as error:
        raise BadRuleKey(match, str(error)) from None
    # Calls come with resolved paths. An allow path stays as written: a link put there must not widen it.
    if match == "path" and effect == "deny":
        return _resolve(pattern)
    return pattern


def _project(written: str | None) -> str | None:
    if written is None:
        return None
    project = os.path.expanduser(written.strip())
    if not os.path.isabs(project):
        raise BadRuleKey("project", "project must be an absolute folder, or start with ~/")
    return _resolve(project)


def _resolve(path: str) -> str:
    try:
        return os.path.realpath(path)
    except UnicodeEncodeError:  # The locale cannot encode it, so there is no link to follow.
        return os.path.normpath(path)


def _expiry(written: object) -> float | None:
    """In epoch seconds. A time with no offset is local, and a bare date means the start of that day."""
    if written is None:
        return None
    if not isinstance(written, date):
        raise BadRuleKey(
            "expires", "expires must be a date-time with no quotes, such as 2030-01-31T18:00:00Z"
        )
    moment = written if isinstance(written, datetime) else datetime.combine(written, time())
    try:
        return moment.timestamp()
    except (ValueError, OverflowError):
        raise BadRuleKey("expires", "expires is out of range") from None


def _derived_id(rule: Rule) -> str:
    """For a rule that was written by hand with no id. It is the same at every reading."""
    meaning = rule.effect, rule.match, rule.pattern, rule.project, rule.session, rule.expires
    return hashlib.sha256(repr(meaning).encode()).hexdigest()[:_DERIVED_ID_LENGTH]
