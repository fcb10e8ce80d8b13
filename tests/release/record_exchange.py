"""The script of the recorded exchange: each kind of hook call, and every control operation."""

import contextlib
import time

from tests.release.exchange import Player
from tests.support.fake_agent import FakeAgent

_YEAR_2100 = 4102444800
# Nothing says that a hub has finished reacting, and a recording must hold the state that lasts.
_SETTLE = 0.3
_CLAUDE = {"agent": "claude", "session_id": "shop-session"}
_PI = {"agent": "pi", "session_id": "docs-session"}
_GRANT = {
    "type": "addRules",
    "rules": [{"toolName": "Bash", "ruleContent": "make:*"}],
    "behavior": "allow",
    "destination": "localSettings",
}
_QUESTION = {
    "question": "Which size?",
    "header": "Size",
    "multiSelect": False,
    "options": [{"label": "Small", "description": "Fits"}, {"label": "Large", "description": "Roomy"}],
}


def _command(op, keep=None, **arguments):
    step = {"command": {"op": op, "seq": 7, **arguments}}
    return {**step, "keep": keep} if keep else step


def _claude(event, role="tell", **payload):
    fields = {"agent": "claude", "event": event, "role": role, "pid": "@CLAUDE_PID@"}
    return {
        "hook": {**fields, "env.CLAUDE_PID": "@CLAUDE_PID@"},
        "payload": {"session_id": "shop-session", "cwd": "@HOME@/shop", "hook_event_name": event, **payload},
    }


def _pi(event, role="tell", **payload):
    return {
        "hook": {"agent": "pi", "event": event, "role": role, "pid": "@PI_PID@"},
        "payload": {"session_id": "docs-session", "cwd": "@HOME@/docs", **payload},
    }


def _ask(tool, **tool_input):
    return _claude(
        "PermissionRequest", "ask", tool_name=tool, tool_input=tool_input, permission_suggestions=[_GRANT]
    )


def _open(name, ask):
    """Open a request, and keep its id as @NAME@."""
    return [
        {**ask, "name": name},
        _command("status", keep={f"@{name}@": ["result", "requests", 0, "id"]}),
        _command("request", id=f"@{name}@"),
    ]


def _answered(name, ask, op, **arguments):
    return [*_open(name, ask), _command(op, id=f"@{name}@", **arguments), {"outcome": name}]


def _sessions():
    limits = {"five_hour": {"used_percentage": 12.5, "resets_at": _YEAR_2100}}
    return [
        {"watch": {"op": "watch", "own": True, "heir": True, "hosts": []}, "name": "view"},
        _command("ping", attended=True),
        # When an alert sounds depends on timing, so none does.
        _command("mute", seconds=3600, own=True),
        _command("claim_alert", id="burst"),
        _command("claim_alert", id="burst"),
        _command("set_wait", wait="5m"),
        _command("may_change"),
        _command("reconnect"),
        _claude("SessionStart", model="a-model"),
        _claude("UserPromptSubmit", permission_mode="default"),
        _claude("StatusLine", rate_limits=limits),
        {**_claude("Stop"), "payload": {"sayso_probe": "a-probe"}},
        _command("probes"),
        _command("counts"),
        _command("status"),
    ]


def _answers():
    rule = {"match": "prefix", "pattern": "npm test", "scope": "project", "seconds": 3600}
    edit = _ask("Edit", file_path="@HOME@/shop/cart.py", old_string="a = 1", new_string="a = 2")
    gate = _claude("PreToolUse", "ask", tool_name="Bash", tool_input={"command": "ls"}, tool_use_id="call-1")
    return [
        *_answered("ALLOWED", _ask("Bash", command="make"), "allow", by="key"),
        *_open("EDITED", _ask("Bash", command="git push --force")),
        _command("request", id="@EDITED@", command="git push"),
        _command("allow", id="@EDITED@", command="git push"),
        {"outcome": "EDITED"},
        *_answered("GRANTED", _ask("Bash", command="make lint"), "allow", grant=True),
        *_answered("QUESTION", _ask("AskUserQuestion", questions=[_QUESTION]), "allow", answers=[["Large"]]),
        *_answered("PLAN", _ask("ExitPlanMode", plan="# Plan"), "allow", accept_edits=True),
        *_answered("DENIED", edit, "deny", reason="Not that file.", stop=True, host=None),
        *_answered("RELEASED", _ask("WebFetch", url="https://example.com/"), "release"),
        *_answered("RULED", _ask("Bash", command="npm test"), "allow", rule=rule),
        _command("rules", keep={"@RULE@": ["result", "rules", 0, "id"]}),
        _ask("Bash", command="npm test -- cart"),
        _command("status", keep={"@BY_RULE@": ["result", "endings", -1, "id"]}),
        _command("revoke", id="@RULE@"),
        *_answered("GATED", gate, "deny"),
        _command("allow", id="@ALLOWED@"),
        _command("no_such_operation"),
    ]


def _hand_over():
    ask = _ask("Bash", command="make moved")
    return [
        *_open("MOVED", ask),
        {"quit": "view"},
        {"outcome": "MOVED", "keep": {"@TOKEN@": ["again"]}},
        {**ask, "hook": {**ask["hook"], "resume": "@TOKEN@"}, "name": "RESUMED"},
        _command("allow", id="@MOVED@"),
        {"outcome": "RESUMED"},
        _command("log"),
    ]


def _messages():
    return [
        _claude("SessionEnd"),
        _pi("prompted", title="Write the docs", model="a-model", context_used=100, context_window=1000),
        {**_pi("listen", "listen"), "name": "inbox"},
        _command("peer_sessions"),
        _command("message", keep={"@RECALLED@": ["result", "id"]}, text="Never mind.", **_PI),
        _command("recall", id="@RECALLED@"),
        _command("message", keep={"@MESSAGE@": ["result", "id"]}, text="Now publish them.", **_PI),
        _pi("replied", text="The docs are written."),
        {"outcome": "inbox"},
        _command("session", tokens=True, peek=True, **_PI),
        _command("peer_session", session="docs-session"),
        _command("peer_reply", session="pi:docs-session"),
        _command("seen", **_PI),
        _command("peer_message", session="docs-s", text="Thank you."),
        _command("seen", **_CLAUDE),
    ]


def record(old):
    """Each step with the reply that it got from the hub of `old`, a driver."""
    with contextlib.ExitStack() as stack:
        agents = {
            "@CLAUDE_PID@": stack.enter_context(contextlib.closing(FakeAgent("claude", "shop"))),
            "@PI_PID@": stack.enter_context(contextlib.closing(FakeAgent("pi", "docs"))),
        }
        player = stack.enter_context(contextlib.closing(Player(old, agents)))
        steps = []
        for step in [*_sessions(), *_answers(), *_hand_over(), *_messages()]:
            steps.append({**step, "reply": player.play(step)})
            time.sleep(_SETTLE)
        return steps
