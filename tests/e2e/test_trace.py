"""`sayso trace` says why, and the fault log says where. Neither holds content."""

import contextlib
import json
import os
import signal
import subprocess

import pytest

from sayso.client import blocking
from sayso.core.modes import Mode
from sayso.hub import server
from sayso.protocol.wire import UserError
from sayso.storage import fault_log
from tests.support.fake_agent import enable, tool_result, tool_use
from tests.support.frames import Teller
from tests.support.sayso import PROGRAM
from tests.support.waiting import until


class Tracing:
    def __init__(self, file, *args):
        self._file = file
        with file.open("wb") as output:
            self.process = subprocess.Popen(
                [PROGRAM, "trace", *args],
                stdout=output,
                stderr=subprocess.PIPE,
                # A suite that runs in a shell's background would pass on that Ctrl+C is ignored.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        assert self.process.stderr.readline().startswith(b"Tracing")

    def text(self):
        return self._file.read_text()

    def shows(self, *words):
        def has_line():
            return any(all(word in line for word in words) for line in self.text().splitlines())

        until(has_line, describe=self.text)

    def close(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture
def tracing(home):
    with contextlib.ExitStack() as stack:

        def start(*args):
            file = home / "tmp" / f"trace{''.join(args)}"
            return stack.enter_context(contextlib.closing(Tracing(file, *args)))

        yield start


def test_it_says_why_a_card_came_and_why_it_left(fake, sayso, tracing):
    agent = fake()
    sayso.serve()
    trace = tracing()
    agent.tell("UserPromptSubmit", prompt="hunter2 words")
    trace.shows("event", "turn started, from hook", agent.session_id[:8])

    suggestion = {
        "type": "addRules",
        "behavior": "allow",
        "destination": "session",
        "rules": [{"toolName": "Bash"}],
    }
    hook = agent.ask("hunter2 command", permission_suggestions=[suggestion])
    (request,) = sayso.wait_requests(1)
    trace.shows("card", request["id"], "no rule answers")
    agent.write(tool_use("1", command="hunter2 command"), tool_result("1", "hunter2 output"))
    assert hook.output() is None
    trace.shows("ended", request["id"], "settled elsewhere", "its call went ahead")

    agent.tell("Stop", last_assistant_message="hunter2 reply")
    trace.shows("event", "replied")
    agent.kill()
    trace.shows("gone", "the agent has exited")
    assert "hunter2" not in trace.text()


def test_it_says_why_a_request_got_no_card(fake, sayso, tracing):
    agent = fake()
    sayso.run("rules", "add", "deny", "hunter2")
    sayso.serve()
    trace = tracing()
    assert agent.ask("hunter2 command").decision()["behavior"] == "deny"
    trace.shows("no card", "a rule answers it")
    trace.shows("ended", "denied, by rule")

    assert agent.raw("PermissionRequest", b"hunter2 rubbish").output() is None
    trace.shows("no card", "could not be read")

    enable("claude", Mode.WATCH)
    assert agent.ask("make").output() is None
    trace.shows("no card", "only watches")
    agent.tell("Stop")
    trace.shows("settled", "its turn ended")
    assert "hunter2" not in trace.text()


def test_it_is_no_view_and_writes_no_file(fake, sayso, tracing, home):
    agent = fake("codex")
    sayso.serve(watched=False)
    trace = tracing("--content")
    assert agent.ask("hunter2 \x1b]0;title\x07 command").output() is None
    trace.shows("no card", "no view was attached")
    trace.shows("request", "Bash", "hunter2")
    assert "\x1b" not in trace.text()
    files = [file for file in home.rglob("*") if file.is_file() and b"hunter2" in file.read_bytes()]
    assert [file.name for file in files] == ["trace--content"]


def test_it_prints_json_and_ends_quietly(fake, sayso, tracing):
    assert "not running" in sayso.run("trace", ok=False).stderr
    agent = fake()
    sayso.serve()
    interrupted = tracing()
    interrupted.process.send_signal(signal.SIGINT)
    assert interrupted.process.wait(15) == 0

    trace = tracing("--json")
    agent.tell("Stop", last_assistant_message="hunter2 reply")
    trace.shows("replied")
    sayso.stop()
    assert (trace.process.wait(15), trace.process.stderr.read()) == (0, b"Sayso has quit.\n")
    entries = [json.loads(line) for line in trace.text().splitlines()]
    assert [(entry["step"], entry["content"]) for entry in entries] == [("hook", ""), ("event", "")]


def test_an_agent_cannot_trace_content(sayso):
    sayso.serve()
    Teller()("UserPromptSubmit", "this test", pid=os.getpid(), patient=True)
    until(sayso.sessions)
    with pytest.raises(UserError, match="inside a Claude Code session"):
        blocking.call("trace", content=True)


@pytest.mark.anyio
async def test_a_fault_is_logged_once_with_its_place_and_no_content(monkeypatch):
    def fail(*_):
        raise ValueError("a hunter2 command")

    monkeypatch.setattr("sayso.storage.request_log.read", fail)
    async with server.running() as hub:
        for _ in range(3):
            with pytest.raises(UserError, match="could not do that"):
                await hub.dispatcher.run({"op": "log"}, pid=0)
    (fault,) = fault_log.read()
    assert (fault.where, fault.type) == ("command log", "ValueError")
    assert fault.stack[-1].endswith("in fail")
    assert b"hunter2" not in fault_log.path().read_bytes()
    assert fault_log.path().stat().st_mode & 0o777 == 0o600


def test_the_fault_log_is_bounded_and_keeps_the_newest():
    for number in range(400):
        try:
            json.loads("{")
        except ValueError as error:
            fault_log.record(f"place {number}", error)
    assert fault_log.path().stat().st_size <= fault_log.MAX_BYTES
    places = [fault.where for fault in fault_log.read()]
    assert "place 0" not in places and places[-1] == "place 399"


def test_doctor_points_to_the_fault_log(sayso):
    sayso.serve()
    assert "none logged in ~/.local/state/sayso/faults.jsonl" in sayso.run("doctor").stdout
    fault_log.record("polling", KeyError("hunter2"))
    (finding,) = [row for row in sayso.json("doctor")["findings"] if row["subject"] == "faults"]
    assert finding["text"].endswith("KeyError in polling")
    assert finding["advice"].startswith("~/.local/state/sayso/faults.jsonl")
