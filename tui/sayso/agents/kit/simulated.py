"""The demo's agents. Each is a process that calls the installed hook as the real agent would."""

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
from urllib.parse import urlsplit

from sayso.agents.kit import entry

Step = tuple[str, Mapping[str, object]]


@dataclass(frozen=True)
class Part:
    agent: str
    model: str
    reply: str
    works: tuple[Step, ...] = ()
    asks: tuple[Step, ...] = ()
    pace: float = 2.0  # seconds a step
    fails: bool = False


def _shell(command: str, reason: str = "") -> Step:
    return "Bash", {"command": command, "description": reason}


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

CAST = {
    "shop": Part(
        "claude",
        "claude-opus-5-6",
        "The checkout total now rounds **once**, at the end.\n\n- `cart.py` sums first\n- 14 tests pass",
        works=(("Read", {"file_path": "cart.py"}),),
        asks=(
            ("Edit", _FIX),
            _shell("npm test -- checkout", "Run the checkout tests"),
            _shell("git commit -am 'Round once' && git push --force origin main", "Publish the fix"),
            ("mcp__github__create_pull_request", _PULL_REQUEST),
        ),
        pace=1.5,
    ),
    "api": Part(
        "codex",
        "gpt-6-sol",
        "The migration is applied, and the new index is in use.",
        works=(_shell("pytest -q tests/orders"), _shell("alembic check")),
        asks=(_shell("alembic upgrade head", "Apply the migration to the local database?"),),
        pace=12.0,
    ),
    "docs": Part(
        "claude",
        "claude-opus-5-6",
        "I rewrote the install guide.\n\nShould I **publish** it?",
        works=(("Grep", {"pattern": "pip install"}),) * 8,
        asks=(
            ("WebFetch", _FETCH),
            ("AskUserQuestion", {"questions": _QUESTIONS}),
            ("ExitPlanMode", {"plan": _PLAN}),
        ),
        pace=1.5,
    ),
    "mobile": Part(
        "codex", "gpt-6-sol", "The release build is ready.", (_shell("./gradlew assemble"),), pace=90.0
    ),
    "blog": Part("claude", "claude-opus-5-6", "The post is **drafted**, with both charts.", pace=0.5),
    "infra": Part("claude", "claude-opus-5-6", "API Error: 529 Overloaded", pace=0.5, fails=True),
}
_REST = 40.0


def _suggestion(step: Step) -> Mapping[str, object]:
    tool, given = step
    if tool == "Edit":
        return {"type": "setMode", "mode": "acceptEdits", "destination": "session"}
    host = urlsplit(str(given.get("url", ""))).hostname
    rule = {"toolName": tool, "ruleContent": f"domain:{host}" if host else given.get("command")}
    return {"type": "addRules", "rules": [rule], "behavior": "allow", "destination": "localSettings"}


class _Actor:
    def __init__(self, project: str, launcher: Path) -> None:
        self.launcher = launcher
        self.part = CAST[project]
        self.folder = Path.home() / project
        self.session = str(uuid.uuid4())

    def hook(self, event: str, **fields: object) -> bytes:
        command = entry.command(self.launcher, self.part.agent, event, asks=event == "PermissionRequest")
        payload = {"session_id": self.session, "cwd": str(self.folder), "model": self.part.model, **fields}
        return subprocess.run(
            ["/bin/sh", "-c", command], input=json.dumps(payload).encode(), capture_output=True
        ).stdout

    def use(self, step: Step) -> None:
        call = {"tool_name": step[0], "tool_input": step[1], "tool_use_id": str(uuid.uuid4())}
        self.hook("PreToolUse", **call)
        time.sleep(self.part.pace)
        self.hook("PostToolUse", **call)

    def turn(self) -> None:
        self.hook("UserPromptSubmit")
        time.sleep(min(1.0, self.part.pace))
        for step in self.part.works:
            self.use(step)
        for step in self.part.asks:
            output = self.hook(
                "PermissionRequest",
                tool_name=step[0],
                tool_input=step[1],
                permission_suggestions=[_suggestion(step)],
            )
            if not output:
                time.sleep(8)  # its own prompt is up, and someone answers there
            elif (decision := json.loads(output)["hookSpecificOutput"]["decision"])["behavior"] == "deny":
                self.hook(
                    "Stop", last_assistant_message=f"I left it as it was. You said: {decision['message']}"
                )
                return
            self.use(step)
        self.hook("StopFailure" if self.part.fails else "Stop", last_assistant_message=self.part.reply)


def _end_with_stdin() -> None:
    sys.stdin.read()
    os._exit(0)


def act(project: str, launcher: str, socket: str) -> None:
    threading.Thread(target=_end_with_stdin, daemon=True).start()
    actor = _Actor(project, Path(launcher))
    actor.folder.mkdir()
    (actor.folder / "cart.py").write_text(_CART)
    while not os.path.exists(socket):
        time.sleep(0.05)
    time.sleep(0.1 * list(CAST).index(project))
    actor.hook("SessionStart")
    while True:
        actor.turn()
        time.sleep(_REST)
