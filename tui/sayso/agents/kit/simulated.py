"""The demo's simulated agents. Each is a process that calls the installed hook as the real agent would."""

import json
import os
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from sayso.agents import entry

# In seconds.
_SOCKET_POLL_INTERVAL = 0.05
_START_STAGGER = 0.1  # so that the sessions always appear in the same order
_MAX_THINKING_TIME = 1.0
_OWN_PROMPT_TIME = 8.0
_TURN_INTERVAL = 40.0


class _Call(NamedTuple):
    tool: str
    input: Mapping[str, object]


@dataclass(frozen=True)
class SessionScript:
    """The turn that one simulated session repeats."""

    agent: str
    model: str
    reply: str
    calls: tuple[_Call, ...] = ()  # these run first, and need no approval
    requests: tuple[_Call, ...] = ()
    call_seconds: float = 2.0
    fails: bool = False


def _shell(command: str, reason: str = "") -> _Call:
    return _Call("Bash", {"command": command, "description": reason})


_CART = """\
def total(items):
    amount = 0.0
    for item in items:
        amount += round(item.price * item.count, 2)
    return amount
"""
_FIX = {
    "file_path": "cart.py",
    "old_string": _CART.partition("\n")[2].rstrip(),
    "new_string": "    amount = sum(item.price * item.count for item in items)\n    return round(amount, 2)",
}
_SHOP_REPLY = "The checkout total now rounds **once**, at the end.\n\n- `cart.py` sums first\n- 14 tests pass"
_PULL_REQUEST = {
    "repo": "acme/shop",
    "title": "Round the checkout total once",
    "body": "Rounding each line lost a cent on large orders.\nThe total is now rounded at the end.",
    "labels": ["bug", "checkout"],
    "draft": False,
}
_FETCH = {"url": "https://docs.example.com/packaging/install?tab=pipx", "prompt": "List the install commands"}
_QUESTIONS = [
    {
        "question": "Which systems should the install guide cover?",
        "header": "Systems",
        "multiSelect": True,
        "options": [
            {"label": "Linux", "description": "apt and pipx"},
            {"label": "macOS", "description": "Homebrew"},
            {"label": "Windows", "description": "Through WSL"},
        ],
    },
    {
        "question": "Where should it go?",
        "header": "Place",
        "options": [{"label": "README"}, {"label": "docs/"}],
    },
]
_PLAN = """\
# Rewrite the install guide

1. Put the **one-line install** first.
2. Move the source build to `docs/building.md`.
3. Check every command in a clean container.
"""

# By the name of the session's project.
SCRIPTS = {
    "shop": SessionScript(
        agent="claude",
        model="claude-opus-5-6",
        reply=_SHOP_REPLY,
        calls=(_Call("Read", {"file_path": "cart.py"}),),
        requests=(
            _Call("Edit", _FIX),
            _shell("npm test -- checkout", "Run the checkout tests"),
            _shell("git commit -am 'Round once' && git push --force origin main", "Publish the fix"),
            _Call("mcp__github__create_pull_request", _PULL_REQUEST),
        ),
        call_seconds=1.5,
    ),
    "api": SessionScript(
        agent="codex",
        model="gpt-6-sol",
        reply="The migration is applied, and the new index is in use.",
        calls=(_shell("pytest -q tests/orders"), _shell("alembic check")),
        requests=(_shell("alembic upgrade head", "Apply the migration to the local database?"),),
        call_seconds=12.0,
    ),
    "docs": SessionScript(
        agent="claude",
        model="claude-opus-5-6",
        reply="I rewrote the install guide.\n\nShould I **publish** it?",
        calls=(_Call("Grep", {"pattern": "pip install"}),) * 8,
        requests=(
            _Call("WebFetch", _FETCH),
            _Call("AskUserQuestion", {"questions": _QUESTIONS}),
            _Call("ExitPlanMode", {"plan": _PLAN}),
        ),
        call_seconds=1.5,
    ),
    "mobile": SessionScript(
        agent="codex",
        model="gpt-6-sol",
        reply="The release build is ready.",
        calls=(_shell("./gradlew assemble"),),
        call_seconds=90.0,
    ),
    "blog": SessionScript(
        agent="claude",
        model="claude-opus-5-6",
        reply="The post is **drafted**, with both charts.",
        call_seconds=0.5,
    ),
    "infra": SessionScript(
        agent="claude",
        model="claude-opus-5-6",
        reply="API Error: 529 Overloaded",
        call_seconds=0.5,
        fails=True,
    ),
}


def _suggestion(call: _Call) -> Mapping[str, object]:
    """The "always allow" that Claude Code would suggest for the call."""
    if call.tool == "Edit":
        return {"type": "setMode", "mode": "acceptEdits", "destination": "session"}
    host = urlsplit(str(call.input.get("url", ""))).hostname
    content = f"domain:{host}" if host else call.input.get("command")
    rule = {"toolName": call.tool, "ruleContent": content}
    return {"type": "addRules", "rules": [rule], "behavior": "allow", "destination": "localSettings"}


class _SimulatedSession:
    def __init__(self, project: str, launcher: Path) -> None:
        self.launcher = launcher
        self.script = SCRIPTS[project]
        self.folder = Path.home() / project
        self.id = str(uuid.uuid4())

    def run_hook(self, event: str, **fields: object) -> bytes:
        command = entry.command(self.launcher, self.script.agent, event, asks=event == "PermissionRequest")
        payload = {"session_id": self.id, "cwd": str(self.folder), "model": self.script.model, **fields}
        stdin = json.dumps(payload).encode()
        return subprocess.run(["/bin/sh", "-c", command], input=stdin, capture_output=True).stdout

    def run_call(self, call: _Call) -> None:
        fields = {"tool_name": call.tool, "tool_input": call.input, "tool_use_id": str(uuid.uuid4())}
        self.run_hook("PreToolUse", **fields)
        time.sleep(self.script.call_seconds)
        self.run_hook("PostToolUse", **fields)

    def ask(self, call: _Call) -> Any:
        """The decision on a call, in Claude Code's format."""
        output = self.run_hook(
            "PermissionRequest",
            tool_name=call.tool,
            tool_input=call.input,
            permission_suggestions=[_suggestion(call)],
        )
        if output:
            return json.loads(output)["hookSpecificOutput"]["decision"]
        time.sleep(_OWN_PROMPT_TIME)  # as if someone answered at the agent's own prompt
        return {"behavior": "allow"}

    def run_turn(self) -> None:
        self.run_hook("UserPromptSubmit")
        time.sleep(min(_MAX_THINKING_TIME, self.script.call_seconds))
        for call in self.script.calls:
            self.run_call(call)
        for call in self.script.requests:
            decision = self.ask(call)
            if decision["behavior"] == "deny":
                reply = f"I left it as it was. You said: {decision['message']}"
                self.run_hook("Stop", last_assistant_message=reply)
                return
            self.run_call(call)
        event = "StopFailure" if self.script.fails else "Stop"
        self.run_hook(event, last_assistant_message=self.script.reply)


def _exit_when_stdin_closes() -> None:
    sys.stdin.read()
    os._exit(0)


def act(project: str, launcher: str, socket: str) -> None:
    """Run one project's session until stdin closes. The demo calls this in a process of its own."""
    threading.Thread(target=_exit_when_stdin_closes, daemon=True).start()
    session = _SimulatedSession(project, Path(launcher))
    session.folder.mkdir()
    (session.folder / "cart.py").write_text(_CART)
    while not os.path.exists(socket):
        time.sleep(_SOCKET_POLL_INTERVAL)
    time.sleep(_START_STAGGER * list(SCRIPTS).index(project))
    session.run_hook("SessionStart")
    while True:
        session.run_turn()
        time.sleep(_TURN_INTERVAL)
