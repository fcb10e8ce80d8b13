"""The demo's simulated agents. Each is a process that calls the installed hook as the real agent would."""

import json
import os
import queue
import socket
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from sayso.agents import entry
from sayso.agents.kit.simulated_scripts import SCRIPTS, ScriptedCall
from sayso.protocol import wire

# In seconds.
_SOCKET_POLL_INTERVAL = 0.05
_START_STAGGER = 0.1  # so that the sessions always appear in the same order
_MAX_THINKING_TIME = 1.0
_OWN_PROMPT_TIME = 8.0
_TURN_INTERVAL = 40.0


def _suggestion(call: ScriptedCall) -> Mapping[str, object]:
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
        self.messages: queue.Queue[str] = queue.Queue()

    def listen(self, hub_path: str) -> None:
        """Take messages, as a plugin does."""
        header = f"agent={self.script.agent}\0event=listen\0role=listen\0pid={os.getpid()}".encode()
        payload = json.dumps({"session_id": self.id}).encode()
        while True:
            with socket.socket(socket.AF_UNIX) as hub, hub.makefile("rb") as replies:
                hub.connect(hub_path)
                hub.sendall(
                    b"%s hook %d %d\n%s%s" % (wire.GREETING, len(header), len(payload), header, payload)
                )
                for line in replies:
                    if line.startswith(b"reply "):
                        self.messages.put(json.loads(replies.read(int(line.split()[1])))["message"])
            time.sleep(_SOCKET_POLL_INTERVAL)

    def run_hook(self, event: str, **fields: object) -> bytes:
        command = entry.command(self.launcher, self.script.agent, event, asks=event == "PermissionRequest")
        payload = {"session_id": self.id, "cwd": str(self.folder), "model": self.script.model, **fields}
        stdin = json.dumps(payload).encode()
        return subprocess.run(["/bin/sh", "-c", command], input=stdin, capture_output=True).stdout

    def run_call(self, call: ScriptedCall) -> None:
        fields = {"tool_name": call.tool, "tool_input": call.input, "tool_use_id": str(uuid.uuid4())}
        self.run_hook("PreToolUse", **fields)
        self.change_file(call)
        time.sleep(self.script.call_seconds)
        self.run_hook("PostToolUse", **fields)

    def change_file(self, call: ScriptedCall) -> None:
        given = {name: str(value) for name, value in call.input.items()}
        if call.tool == "Write":
            (self.folder / given["file_path"]).write_text(given["content"])
        elif call.tool == "Edit":
            file = self.folder / given["file_path"]
            file.write_text(file.read_text().replace(given["old_string"], given["new_string"]))

    def ask(self, call: ScriptedCall) -> Any:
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
        self.run_hook("UserPromptSubmit", prompt=self.script.message)
        time.sleep(min(_MAX_THINKING_TIME, self.script.call_seconds))
        for name, content in self.script.files.items():
            (self.folder / name).write_text(content)  # so that its edits apply again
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

    def take_message(self, timeout: float | None) -> bool:
        """Whether one came in time."""
        try:
            message = self.messages.get(timeout=timeout)
        except queue.Empty:
            return False
        self.run_hook("UserPromptSubmit", prompt=message)
        time.sleep(_MAX_THINKING_TIME)
        self.run_hook("Stop", last_assistant_message="Got it. A real agent would get to work now.")
        return True


def _exit_when_stdin_closes() -> None:
    sys.stdin.read()
    os._exit(0)


def act(project: str, launcher: str, hub_path: str) -> None:
    """Run one project's session until stdin closes. The demo calls this in a process of its own."""
    threading.Thread(target=_exit_when_stdin_closes, daemon=True).start()
    session = _SimulatedSession(project, Path(launcher))
    while not os.path.exists(hub_path):
        time.sleep(_SOCKET_POLL_INTERVAL)
    time.sleep(_START_STAGGER * list(SCRIPTS).index(project))
    session.run_hook("SessionStart")
    threading.Thread(target=session.listen, args=(hub_path,), daemon=True).start()
    while True:
        session.run_turn()
        # Only a turn with requests is played again, so that there is always a card to try.
        while session.take_message(_TURN_INTERVAL if session.script.requests else None):
            pass
