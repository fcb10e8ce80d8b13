"""The real `dsh`, with this driver in the place of its browser page."""

import contextlib
import http.client
import json
import os
import subprocess
import threading
import uuid
from pathlib import Path

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.agents.chat_model import ChatModel
from tests.agents.driver import _NO_WAY_OUT, BIN
from tests.agents.steps import Shell, Subagent, Tool
from tests.support.ports import reserved_port
from tests.support.waiting import until

PROGRAM = BIN.parents[1] / "dsh" / "node_modules" / ".bin" / "dsh"
ESCALATION = {"sandbox_permissions": "danger-full-access", "justification": "It writes a file."}


class DshModel(ChatModel):
    def as_tool(self, step):
        match step:
            case Shell():
                return Tool("bash", {"command": step.command, "description": step.reason, **ESCALATION})
            case Subagent():
                return Tool("subagent", {"description": f"Errand {step.number}", "prompt": step.prompt})
        return super().as_tool(step)


class Dsh:
    def __init__(self, model, project):
        self.model = model
        self.project = project
        self.patch_file = Path.home() / ".dsh" / "cordis.patch.yml"
        self.frames = []
        self.server = None
        self.session_id = None
        self._output = Path.home() / "dsh.out"
        self._open = contextlib.ExitStack()
        self._env = {
            **os.environ,
            **_NO_WAY_OUT,
            "DEEPSEEK_API_KEY": "dummy",
            "DEEPSEEK_BASE_URL": model.base_url,
            "DSH_TELEMETRY_DISABLED": "1",
        }
        project.mkdir(exist_ok=True)

    def close(self):
        self._open.close()

    def _run(self, *args):
        with self._output.open("ab") as output:
            pipes = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            process = subprocess.Popen([PROGRAM, *args], cwd=self.project, env=self._env, **pipes)
        self._open.callback(process.wait)
        self._open.callback(process.kill)
        return process

    def output(self):
        return self._output.read_text()

    def headless(self, *steps):
        return self._run("--profile", "headless", self.model.script(steps))

    def start(self):
        self.port = reserved_port()
        self.server = self._run("web", "--no-open", "--port", str(self.port))
        until(lambda: self.server.poll() is not None or f":{self.port}" in self.output(), 90, self.output)
        assert self.server.poll() is None, self.output()
        events = self._open.enter_context(connect(f"ws://127.0.0.1:{self.port}/api/events.mux", proxy=None))
        threading.Thread(target=self._collect, args=[events], daemon=True).start()
        self.session_id = self.call("session.create", cwd=str(self.project))["sessionId"]
        return self

    def _collect(self, events):
        with contextlib.suppress(ConnectionClosed):
            for message in events:
                self.frames.append(json.loads(message))

    def _post(self, method, body):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(
                "POST", f"/api/{method}", json.dumps(body), {"Content-Type": "application/json"}
            )
            return json.load(connection.getresponse())

    def call(self, method, **payload):
        body = {"type": "client-request", "rpcId": str(uuid.uuid4()), "method": method, "payload": payload}
        result = self._post(method, body)["result"]
        assert result["ok"], result
        return result["value"]

    def say(self, text):
        content = [{"type": "text", "text": text}]
        self.call("session.prompt", sessionId=self.session_id, mode="queue", content=content)

    def prompt(self, *steps):
        self.say(text := self.model.script(steps))
        self.model.wait_for(text, timeout=60)

    def enter_plan_mode(self):
        self.call("commands/execute", args={"agentId": self.session_id, "line": "/plan", "images": []})

    def cancel(self):
        self.call("session.cancel", sessionId=self.session_id)

    def prompts(self):
        """The approvals and questions that the page would be showing."""
        shown = {}
        for frame in list(self.frames):
            told = frame["payload"]
            key = told.get("approvalId") or told.get("questionRpcId") or frame["rpcId"]
            if told["type"] in ("approval/requested", "question/requested"):
                shown[key] = frame
            elif told["type"] in ("approval/resolved", "question/resolved"):
                del shown[key]
        return list(shown.values())

    def wait_prompts(self, count):
        until(lambda: len(self.prompts()) == count, 30, self.prompts)
        return self.prompts()

    def click(self, **value):
        (frame,) = self.wait_prompts(1)
        ids = {
            name: frame["payload"][name] for name in ("sessionId", "approvalId") if name in frame["payload"]
        }
        result = {"ok": True, "value": {**ids, **value}}
        receipt = self._post(
            "respond", {"type": "client-response", "rpcId": frame["rpcId"], "result": result}
        )
        assert receipt["accepted"], receipt

    def wait_for_file(self, name):
        until((self.project / name).exists, 30, self.output)
