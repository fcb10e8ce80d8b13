"""One rule, to and from its table in rules.toml or grants.toml."""

import hashlib
import json
import math
import os
import re
from dataclasses import replace
from datetime import UTC, date, datetime, time
from typing import Any, get_args

from sayso.policy.rules import Effect, Match, Rule, check
from sayso.policy.rules.model import Sandbox

# rules.toml holds only what the first release reads, because any other key would cost it its deny rules.
_MATCHES: tuple[Match, ...] = ("command", "prefix", "tool", "path")
_KEYS = ("id", "effect", *_MATCHES, "project", "session", "expires")
_GRANT_MATCHES: tuple[Match, ...] = (*_MATCHES, "action", "set")
_GRANT_KEYS = (
    "id",
    "effect",
    *_GRANT_MATCHES,
    "project",
    "worktrees",
    "visits",
    "session",
    "sandbox",
    "expires",
)
_EFFECTS = get_args(Effect)
_SANDBOXES = get_args(Sandbox)
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_DERIVED_ID_LENGTH = 8


class BadRuleKey(ValueError):
    """A key of a rule's table is wrong or missing. With an empty key, the rule as a whole is wrong."""

    def __init__(self, key: str, cause: str) -> None:
        super().__init__(cause)
        self.key = key


def to_rule(table: dict[str, Any], *, is_grant: bool) -> Rule:
    """`is_grant` is for a table of grants.toml. Raises BadRuleKey."""
    for key, value in table.items():
        _check_key(key, _GRANT_KEYS if is_grant else _KEYS)
        _check_value(key, value)
    effect = _effect(table, is_grant=is_grant)
    match = _match(table, _GRANT_MATCHES if is_grant else _MATCHES)
    rule = Rule(
        id=table.get("id", "").strip(),
        effect=effect,
        match=match,
        pattern=_pattern(table[match], match, effect, is_grant=is_grant),
        project=_folder(table, "project"),
        session=table.get("session"),
        expires=_expiry(table.get("expires")),
        worktrees=_worktrees(table),
        sandbox=_sandbox(table) if is_grant else None,
        visits=_folder(table, "visits"),
    )
    return rule if rule.id else replace(rule, id=_derived_id(rule))


def from_rule(rule: Rule) -> dict[str, Any]:
    table: dict[str, Any] = {"id": rule.id, "effect": rule.effect, rule.match: rule.pattern}
    if rule.project is not None:
        table["project"] = rule.project
    if rule.worktrees:
        table["worktrees"] = True
    if rule.visits is not None:
        table["visits"] = rule.visits
    if rule.session is not None:
        table["session"] = rule.session
    if rule.sandbox == "leave":
        table["sandbox"] = rule.sandbox
    if rule.expires is not None:
        table["expires"] = datetime.fromtimestamp(math.ceil(rule.expires), UTC)
    return table


def to_toml(table: dict[str, Any]) -> str:
    """For a table that `from_rule` made. To import tomlkit would take longer than all the rest of a save."""
    return "[[rule]]\n" + "".join(f"{key} = {_toml_value(value)}\n" for key, value in table.items())


def _toml_value(value: str | bool | datetime) -> str:
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    # JSON's escapes are all TOML's too, and TOML wants one more.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _check_key(key: str, known: tuple[str, ...]) -> None:
    if key in known:
        return
    if key in _GRANT_KEYS:
        raise BadRuleKey(key, f'a rule with "{key}" belongs in grants.toml, beside this file')
    raise BadRuleKey(key, f'unknown key "{key}"; a rule has {", ".join(known)}')


def _check_value(key: str, value: object) -> None:
    if key in ("expires", "worktrees"):
        return
    if not isinstance(value, str):
        raise BadRuleKey(key, f"{key} must be text in quotes")
    if not value.strip():
        raise BadRuleKey(key, f"the {key} is empty")
    if _NOT_TEXT.search(value):
        raise BadRuleKey(key, f"the {key} holds a character that is not text")


def _effect(table: dict[str, Any], *, is_grant: bool) -> Effect:
    effect: Effect = table.get("effect", "").strip().lower()
    if is_grant and effect != "allow":
        raise BadRuleKey("effect", 'effect must be "allow"; a deny rule belongs in rules.toml')
    if effect not in _EFFECTS:
        raise BadRuleKey("effect", 'effect must be "allow" or "deny"')
    return effect


def _match(table: dict[str, Any], known: tuple[Match, ...]) -> Match:
    matches = [match for match in known if match in table]
    if len(matches) != 1:
        key = matches[-1] if matches else ""
        raise BadRuleKey(key, f"a rule needs exactly one of {', '.join(known)}")
    return matches[0]


def _worktrees(table: dict[str, Any]) -> bool:
    worktrees = table.get("worktrees", False)
    if not isinstance(worktrees, bool):
        raise BadRuleKey("worktrees", "worktrees must be true or false, with no quotes")
    if worktrees and "project" not in table:
        raise BadRuleKey("worktrees", "worktrees needs a project, which names the repository")
    return worktrees


def _sandbox(table: dict[str, Any]) -> Sandbox:
    sandbox: Sandbox = table.get("sandbox", "stay").strip().lower()
    if sandbox not in _SANDBOXES:
        raise BadRuleKey("sandbox", 'sandbox must be "stay" or "leave"')
    return sandbox


def _pattern(written: str, match: Match, effect: Effect, *, is_grant: bool) -> str:
    pattern = written.strip()
    if match == "path":
        pattern = os.path.expanduser(pattern)
    try:
        check(match, pattern, effect, is_grant=is_grant)
    except ValueError as error:
        raise BadRuleKey(match, str(error)) from None
    # Calls come with resolved paths. An allow path stays as written: a link put there must not widen it.
    if match == "path" and effect == "deny":
        return _resolve(pattern)
    return pattern


def _folder(table: dict[str, Any], key: str) -> str | None:
    if key not in table:
        return None
    folder = os.path.expanduser(table[key].strip())
    if not os.path.isabs(folder):
        raise BadRuleKey(key, f"{key} must be an absolute folder, or start with ~/")
    return _resolve(folder)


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
    grant = f"{rule.worktrees} {rule.sandbox} {rule.visits}" if rule.sandbox else ""
    return hashlib.sha256(f"{meaning!r}{grant}".encode()).hexdigest()[:_DERIVED_ID_LENGTH]
