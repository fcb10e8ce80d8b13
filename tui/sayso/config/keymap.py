"""Every key, declared once. The screens, their footers, the help and the config's checks follow from it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

Overrides = Mapping[str, tuple[str, ...]]

_NAMED = re.compile(
    r"((ctrl|shift|alt)\+)*(enter|space|tab|escape|backspace|delete|insert|up|down|left|right|home|end"
    r"|pageup|pagedown|f([1-9]|1[0-2]))|((ctrl|alt)\+)+[a-z]"
)
_SPELLINGS = {"esc": "escape", "return": "enter", " ": "space"}
# The last four reach a program as Backspace, Tab and Enter.
_RESERVED = ("ctrl+c", "ctrl+q", "ctrl+z", "ctrl+h", "ctrl+i", "ctrl+j", "ctrl+m")
_SHOWN = {
    "escape": "esc",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "pageup": "pgup",
    "pagedown": "pgdn",
}


@dataclass(frozen=True, slots=True)
class Binding:
    action: str
    keys: tuple[str, ...]
    label: str
    help: str
    scope: str  # a screen's name, or "all"
    allows: bool = False


BINDINGS = {
    binding.action: binding
    for binding in (
        Binding("allow", ("y",), "allow", "Allow once", "card", allows=True),
        Binding("deny", ("n",), "deny", "Deny", "card"),
        Binding("reason", ("r",), "reason", "Deny, and say why", "card"),
        Binding("stop", ("x",), "stop", "Deny, and stop the turn", "card"),
        Binding("always", ("a",), "always", "Allow from now on; shows the grant first", "card", allows=True),
        Binding("edit", ("e",), "edit", "Edit the command before you allow it", "card"),
        Binding("pick", ("space", "enter"), "pick", "Pick an option; so do the number keys", "card"),
        Binding("own_words", ("o",), "own words", "Answer a question in your own words", "card"),
        Binding("skip", ("s",), "skip", "Skip a question", "card"),
        Binding("lasting", ("t",), "how long", "How long a new rule lasts", "card"),
        Binding("hand_back", ("h",), "hand back", "Let the agent ask in its own pane", "card"),
        Binding("open", ("enter",), "open", "Open the request, or the session's details", "board"),
        Binding("filter", ("/",), "filter", "Filter the sessions", "board"),
        Binding("message", ("m",), "message", "Send a message to the session", "board"),
        Binding("peek", ("p",), "peek", "Show or hide the last lines of its pane", "board"),
        Binding("new_agent", ("o",), "new", "Open a new agent in a new tmux window", "board"),
        Binding("mute", ("z",), "mute", "Mute alerts for a while, or end that", "board"),
        Binding("log", ("l",), "log", "What happened while you were away", "board"),
        Binding("rules", ("r",), "rules", "The rules that answer for you", "board"),
        Binding("usage", ("u",), "usage", "Tokens by day, agent and project", "board"),
        Binding("settings", ("s",), "settings", "Turn agents on and off", "board"),
        Binding("quit", ("q",), "quit", "Quit, handing back all open requests", "board"),
        Binding("switch", ("space", "enter"), "switch", "Turn on or off", "settings"),
        Binding("try_alert", ("t",), "try", "Try the alert under the cursor", "settings"),
        Binding("add", ("a",), "add", "Add a host", "settings"),
        Binding("remove", ("x", "delete"), "remove", "Remove a host", "settings"),
        Binding("revoke", ("x", "delete"), "revoke", "Revoke a rule", "rules"),
        Binding("write", ("enter",), "write", "Make the change that is shown", "change"),
        Binding("go", ("g",), "go", "Go to the agent's pane", "all"),
        Binding("next", ("tab",), "next", "The next request", "all"),
        Binding("back", ("escape",), "back", "Go back; a request goes on counting down", "all"),
        Binding("down", ("j", "down"), "down", "Move or scroll down", "all"),
        Binding("up", ("k", "up"), "up", "Move or scroll up", "all"),
        Binding("previous", ("left",), "previous", "The previous value or question", "all"),
        Binding("following", ("right",), "change", "The next value or question", "all"),
        Binding("page_down", ("pagedown",), "page down", "A page down", "all"),
        Binding("page_up", ("pageup",), "page up", "A page up", "all"),
        Binding("top", ("home",), "top", "The top", "all"),
        Binding("bottom", ("end",), "end", "The end", "all"),
        Binding("help", ("?",), "help", "This list", "all"),
    )
}


def parse(action: str, value: object) -> tuple[str, ...]:
    """The keys that the config gives to an action. Raises ValueError."""
    if action not in BINDINGS:
        raise ValueError("there is no such action")
    given = value if isinstance(value, list) else [value]
    if not given or not all(isinstance(key, str) for key in given):
        raise ValueError('give a key such as "y", or a list of keys')
    return tuple(_key(BINDINGS[action], str(key)) for key in given)


def _key(binding: Binding, given: str) -> str:
    key = given if len(given) == 1 else given.lower()
    key = _SPELLINGS.get(key, key)
    if not (_NAMED.fullmatch(key) or (len(key) == 1 and key.isprintable())):
        raise ValueError(f'{given!r} is not a key; write it like "y", "f2" or "ctrl+y"')
    if key in _RESERVED or (key.isdigit() and binding.scope in ("card", "all")):
        raise ValueError(f"{given!r} is reserved")
    if binding.allows and key in ("enter", "space"):
        raise ValueError("Enter and Space never allow")
    return key


def clash(overrides: Overrides) -> tuple[str, str] | None:
    """An action whose key also does something else on the same screen, and the cause."""
    keymap = Keymap(overrides)
    for action in overrides:
        scope = BINDINGS[action].scope
        for other in BINDINGS.values():
            shared = set(keymap.keys(action)) & set(keymap.keys(other.action))
            if other.action != action and shared and (scope == other.scope or "all" in (scope, other.scope)):
                return action, f"{min(shared)!r} is also the key for {other.action}"
    return None


class Keymap:
    def __init__(self, overrides: Overrides) -> None:
        self._overrides = overrides

    def keys(self, action: str) -> tuple[str, ...]:
        return self._overrides.get(action, BINDINGS[action].keys)

    def action(self, scope: str, key: str) -> str | None:
        found = (
            b.action for b in BINDINGS.values() if b.scope in (scope, "all") and key in self.keys(b.action)
        )
        return next(found, None)

    def shown(self, action: str, *, every: bool = False) -> str:
        keys = self.keys(action)
        return " ".join(_SHOWN.get(key, key) for key in (keys if every else keys[:1]))
