"""A stand-in for the agents that speak Claude Code's dialect and cannot be run."""

import json
import shlex
import sys

from sayso.agents import AGENTS
from sayso.client import blocking
from tests.support.fake_agent import FakeAgent

QODERS = ["qoder", "qoder-cn", "qoderwork"]
BUDDIES = ["codebuddy", "workbuddy"]
NAMES = [*QODERS, *BUDDIES, "devin", "zcode"]
COLOUR = {"question": "Which colour?", "options": [{"label": "Red"}, {"label": "Blue"}], "multiSelect": True}
THEIR_HOOK = {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}
RUN_EACH_LINE = """
import subprocess, sys
for line in sys.stdin:
    subprocess.Popen(["/bin/sh", "-c", line], stdin=subprocess.PIPE)
"""


class Speaker(FakeAgent):
    """Its process has a command line, runs commands as its children, and passes for the hooks' parent."""

    def __init__(self, name, *flags):
        super().__init__(name, argv=[sys.executable, "-c", RUN_EACH_LINE, *flags])
        self.shell = "exec" if name == "devin" else "Bash"
        self.silence = {} if name == "workbuddy" else None
        self.env |= {"TMUX_PANE": "%7", "TMUX": f"{self.cwd}/no-server,1,0"}
        self.env |= {"DEVIN_PROJECT_DIR": str(self.cwd)} if name == "devin" else {}

    def command(self, event):
        return super().command(event).replace("$PPID", str(self.process.pid))

    def fire(self, event, **fields):
        if self.name != "devin":
            return super().fire(event, **fields)
        return self.raw(event, json.dumps({"session_id": self.session_id, **fields}).encode())

    def tell(self, event, **fields):
        speaks = event in ("SessionStart", "UserPromptSubmit")
        assert self.fire(event, **fields).output() == (None if speaks else self.silence)

    def ask(self, command="make", tool=None, **fields):
        return super().ask(command, tool or self.shell, **fields)

    def call(self, event, command="make", call_id="1", **fields):
        given = {"tool_name": self.shell, "tool_input": {"command": command}, "tool_use_id": call_id}
        return self.fire(event, **given, **fields)

    def run(self, command):
        """It ends with this process, whose pipe it reads."""
        self.process.stdin.write(f"eval {shlex.quote(command)}; true\n".encode())
        self.process.stdin.flush()

    def register(self, status, **fields):
        """Qoder's registry entry, which does not say when it changed."""
        folder = AGENTS[self.name].folder() / "sessions"
        folder.mkdir(exist_ok=True)
        entry = {"sessionId": self.session_id, "cwd": str(self.cwd), "startedAt": self.started * 1000}
        (folder / f"{self.process.pid}.json").write_text(json.dumps({**entry, "status": status, **fields}))


def answer(sayso, verb, **fields):
    (request,) = sayso.wait_requests(1)
    blocking.call(verb, id=request["id"], **fields)


def write_settings(name, text):
    path = AGENTS[name].settings_file()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text if isinstance(text, str) else json.dumps(text))
    return path
