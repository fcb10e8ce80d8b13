"""An agent's own "always allow" suggestions, spelled out."""

from sayso.core.jsonio import Json, tables, text
from sayso.core.request import Grant

_PLACES = {
    "session": "for this session",
    "localSettings": "in this project, saved in its local settings",
    "projectSettings": "in this project, saved in its shared settings",
    "userSettings": "everywhere, saved in your settings",
}
_MODES = {
    "acceptEdits": "file edits then go ahead unasked",
    "bypassPermissions": "nothing is asked any more",
    "auto": "a model then decides what goes ahead",
}


def read(suggestions: list[Json]) -> Grant | None:
    """None if any part is of a kind that cannot be spelled out: nobody should grant what they cannot read."""
    effects = [_effect(suggestion) for suggestion in suggestions]
    return Grant(tuple(effects), suggestions) if effects and all(effects) else None


def _effect(suggestion: Json) -> str:
    kind, place = text(suggestion, "type"), _PLACES.get(text(suggestion, "destination"))
    folders, mode = suggestion.get("directories"), text(suggestion, "mode")
    if place and kind == "addRules" and suggestion.get("behavior") == "allow" and tables(suggestion, "rules"):
        return f"Allow {', '.join(map(_rule, tables(suggestion, 'rules')))} {place}."
    if place and kind == "addDirectories" and isinstance(folders, list):
        return f"Give access to {', '.join(map(str, folders))} {place}."
    if place and kind == "setMode" and mode:
        return f"Switch the whole mode to {mode} {place}" + (f": {_MODES[mode]}." if mode in _MODES else ".")
    return ""


def _rule(rule: Json) -> str:
    tool, content = text(rule, "toolName"), text(rule, "ruleContent")
    return f"{tool}({content})" if content else f"every use of {tool}"
