"""A stand-in agent: a real process with a heartbeat and a transcript, which runs the installed hooks."""

import json
import os
import subprocess
import tempfile
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path

from sayso.agents import AGENTS, entry
from sayso.setup import hook_setup
from sayso.storage import paths
from tests.support.stand_in import stand_in


def enable(name, mode=None):
    hook_setup.apply(hook_setup.plan(AGENTS[name], mode or AGENTS[name].default_mode))


def now_iso():
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class Hook:
    """One running hook."""

    def __init__(self, command, payload, env):
        with tempfile.TemporaryFile() as stdin:
            stdin.write(payload)
            stdin.seek(0)
            pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            self.process = subprocess.Popen(
                ["/bin/sh", "-c", command], env=env, start_new_session=True, **pipes
            )

    @property
    def waiting(self):
        return self.process.poll() is None

    def output(self, timeout=15):
        """Every hook must exit 0 with nothing on stderr, whatever happened."""
        out, err = self.process.communicate(timeout=timeout)
        assert (self.process.returncode, err) == (0, b"")
        return json.loads(out) if out else None

    def decision(self, timeout=15):
        output = self.output(timeout)
        return output and output["hookSpecificOutput"]["decision"]


class FakeAgent:
    def __init__(self, name="claude", project="shop", argv=("cat",)):
        self.name = name
        self.session_id = str(uuid.uuid4())
        self.cwd = Path.home() / project
        self.cwd.mkdir(exist_ok=True)
        self.process = stand_in(argv)
        self.started = time.time()
        # Nearly empty, since a hook must not depend on its environment.
        self.env = {"CLAUDE_PID": str(self.process.pid)} if name == "claude" else {}
        self.hooks = []

    @property
    def transcript(self):
        return (
            AGENTS[self.name].folder()
            / "projects"
            / str(self.cwd).replace("/", "-")
            / f"{self.session_id}.jsonl"
        )

    def command(self, event):
        """The installed entry, or for an event that Sayso does not register, one like it."""
        file = AGENTS[self.name].settings_file()
        placed = AGENTS[self.name].placed(file, file.read_bytes()) if file.exists() else []
        commands = [hook.handler["command"] for hook in placed if hook.event == event]
        unregistered = entry.command(paths.launcher(), self.name, event, asks=event == "PermissionRequest")
        return commands[-1] if commands else unregistered

    def raw(self, event, payload):
        self.hooks.append(Hook(self.command(event), payload, self.env))
        return self.hooks[-1]

    def fire(self, event, **fields):
        common = {
            "session_id": self.session_id,
            "cwd": str(self.cwd),
            "transcript_path": str(self.transcript),
        }
        return self.raw(event, json.dumps({**common, "hook_event_name": event, **fields}).encode())

    def tell(self, event, **fields):
        assert self.fire(event, **fields).output() is None

    def ask(self, command="make", tool="Bash", tool_input=None, **fields):
        given = {"command": command} if tool_input is None else tool_input
        return self.fire("PermissionRequest", tool_name=tool, tool_input=given, **fields)

    def beat(self, status=None, **fields):
        folder, now = AGENTS[self.name].folder() / "sessions", time.time() * 1000
        folder.mkdir(parents=True, exist_ok=True)
        beat = {"sessionId": self.session_id, "cwd": str(self.cwd), "startedAt": self.started * 1000}
        beat |= {"status": status, "updatedAt": now, "statusUpdatedAt": now, "lastHeartbeat": now, **fields}
        (folder / f"{self.process.pid}.json").write_text(json.dumps(beat))

    def write(self, *records):
        self.transcript.parent.mkdir(parents=True, exist_ok=True)
        with self.transcript.open("ab") as file:
            for record in records:
                file.write(record if isinstance(record, bytes) else line(record))

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def close(self):
        if self.process.returncode is None:
            self.kill()
        for hook in self.hooks:
            if hook.waiting:
                os.killpg(hook.process.pid, 9)
                hook.process.communicate()


def line(record):
    return json.dumps({"timestamp": now_iso(), **record}).encode() + b"\n"


def prompt(text="Go on"):
    return {"type": "user", "message": {"role": "user", "content": text}}


def reply(text="Done.", **message):
    content = [{"type": "text", "text": text}]
    return {"type": "assistant", "message": {"content": content, "stop_reason": "end_turn", **message}}


def tool_use(call_id, tool="Bash", **tool_input):
    content = [{"type": "tool_use", "id": call_id, "name": tool, "input": tool_input}]
    return {"type": "assistant", "message": {"content": content, "stop_reason": "tool_use"}}


def tool_result(call_id, output=""):
    return {
        "type": "user",
        "message": {"content": [{"type": "tool_result", "tool_use_id": call_id, "content": output}]},
    }
