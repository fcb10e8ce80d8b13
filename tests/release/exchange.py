"""Playing a scripted exchange with a hub, to record its replies or to compare them with the recorded.

A step is one of:

    {"hook": FIELDS, "payload": ..., "name": NAME}   a hook call; one with a name stays open
    {"outcome": NAME}                                what that call gets next
    {"command": ...}                                 a control operation
    {"watch": ..., "name": NAME}                     a view attaches, and gets its first snapshot
    {"quit": NAME}                                   the hub quits, that view is told, and another starts

`"keep": {PLACEHOLDER: PATH}` names a value in the reply, such as an id, for later steps.
"""

import contextlib
import functools
import json
import operator
import os
import socket
import time
from pathlib import Path

from tests.release import hub_socket
from tests.release.installs import FIXTURE

FILE = FIXTURE / "exchange.json"
_CONFIG = """\
mcp_replies = true
mcp_messages = true
log_commands = true

[agents]
claude = "gate"
pi = "gate"
"""


class Player:
    """Starts a hub with `sayso`, a driver. `agents` has a FakeAgent for each placeholder of a pid."""

    def __init__(self, sayso, agents):
        self._sayso = sayso
        self._connections = {}
        self._pids = {name: agent.process.pid for name, agent in agents.items()}
        self._texts = {"@HOME@": os.environ["HOME"]}
        config = Path.home() / ".config/sayso/config.toml"
        config.parent.mkdir(parents=True)
        config.write_text(_CONFIG)
        sayso.serve(watched=False)

    def play(self, step):
        """Take the step, and return the reply with placeholders."""
        reply = self._send(self._fill(step))
        for placeholder, path in step.get("keep", {}).items():
            # A value that is missing shows up when the replies are compared.
            with contextlib.suppress(LookupError, TypeError):
                self._texts[placeholder] = functools.reduce(operator.getitem, path, reply)
        return self._with_placeholders(reply)

    def close(self):
        for connection in self._connections.values():
            connection.close()

    def _fill(self, step):
        text = json.dumps(step)
        for placeholder, value in (self._texts | self._pids).items():
            text = text.replace(placeholder, str(value))
        return json.loads(text)

    def _with_placeholders(self, value, name=""):
        if isinstance(value, dict):
            return {key: self._with_placeholders(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [self._with_placeholders(item) for item in value]
        if name == "pid":
            return next((placeholder for placeholder, pid in self._pids.items() if pid == value), value)
        if name == "machine" and value and socket.gethostname().startswith(value):
            return "@MACHINE@"
        if isinstance(value, str):
            # The longest first, since the token of an `again` contains a request's id.
            for placeholder, text in sorted(self._texts.items(), key=lambda item: -len(item[1])):
                value = value.replace(text, placeholder)
        return value

    def _send(self, step):
        if "command" in step:
            return hub_socket.send(step["command"])
        if "hook" in step:
            return self._call_hook(step)
        if "outcome" in step:
            return self._connections[step["outcome"]].read_outcome()
        if "watch" in step:
            view = self._connections[step["name"]] = hub_socket.open_control(step["watch"])
            return json.loads(view.read_line())
        return self._replace_hub(self._connections[step["quit"]])

    def _call_hook(self, step):
        fields = {**step["hook"], "at": time.time()}
        connection = hub_socket.open_hook(fields, step["payload"])
        if "name" not in step:
            outcome = connection.read_outcome()
            connection.close()
            return outcome
        self._connections[step["name"]] = connection
        if fields["role"] == "listen":
            return None
        return [connection.read_line(), connection.read_line()]

    def _replace_hub(self, view):
        self._sayso.hub.terminate()
        last_line = list(iter(view.read_line, ""))[-1]
        self._sayso.hub.wait(timeout=15)
        self._sayso.serve(watched=False)
        return json.loads(last_line)
