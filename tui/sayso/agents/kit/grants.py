"""Describes an agent's own "always allow" suggestions in words."""

from sayso.core.jsonio import Json, tables, text
from sayso.core.request import Grant

_DESTINATIONS = {
    "session": "for this session",
    "localSettings": "in this project, saved in its local settings",
    "projectSettings": "in this project, saved in its shared settings",
    "userSettings": "everywhere, saved in your settings",
}
_MODE_EFFECTS = {
    "acceptEdits": "file edits then go ahead unasked",
    "bypassPermissions": "nothing is asked any more",
    "auto": "a model then decides what goes ahead",
}


def read(suggestions: list[Json]) -> Grant | None:
    """None if any suggestion cannot be described: nobody should grant what they cannot read."""
    effects = [_describe(suggestion) for suggestion in suggestions]
    if effects and all(effects):
        return Grant(tuple(effects), suggestions)
    return None


def _describe(suggestion: Json) -> str:
    """One sentence, or "" for a suggestion of an unknown kind."""
    where = _DESTINATIONS.get(text(suggestion, "destination"))
    if not where:
        return ""
    kind = text(suggestion, "type")

    rules = tables(suggestion, "rules")
    if kind == "addRules" and suggestion.get("behavior") == "allow" and rules:
        return f"Allow {', '.join(map(_describe_rule, rules))} {where}."

    folders = suggestion.get("directories")
    if kind == "addDirectories" and isinstance(folders, list):
        return f"Give access to {', '.join(map(str, folders))} {where}."

    mode = text(suggestion, "mode")
    if kind == "setMode" and mode:
        effect = f": {_MODE_EFFECTS[mode]}" if mode in _MODE_EFFECTS else ""
        return f"Switch the whole mode to {mode} {where}{effect}."
    return ""


def _describe_rule(rule: Json) -> str:
    tool = text(rule, "toolName")
    content = text(rule, "ruleContent")
    return f"{tool}({content})" if content else f"every use of {tool}"
