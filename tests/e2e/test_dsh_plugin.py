"""The installed DeepSeek Harness plugin under Node, in a stand-in host and with the real hub."""

import json
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from sayso.client import blocking
from sayso.storage import paths
from tests.support.fake_agent import enable

APPROVAL, QUESTION = "approval/request", "user-questions/request"
BASH = {"toolName": "bash", "callId": "c-1"}
WHICH = {"questions": [{"id": "db", "question": "Which?", "options": [{"label": "SQLite"}]}]}
CHOICE = {"answers": [{"id": "db", "selected": ["SQLite"]}]}


class Host:
    def __init__(self):
        (plugin,) = paths.data_dir().glob("*.mjs")
        script = Path(__file__).parents[1] / "support" / "dsh_host.mjs"
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        self.process = subprocess.Popen(["node", script, plugin], text=True, **pipes)
        self.do(
            "record",
            {"type": "tool/call", "data": {**BASH, "name": "bash", "arguments": '{"command":"make"}'}},
        )

    def do(self, *command):
        print(json.dumps(command), file=self.process.stdin, flush=True)

    def next(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, event, fields, frozen=False):
        self.do("ask", event, fields, frozen)
        assert self.next() == {"shown": list(fields)}


@pytest.fixture
def host(sayso):
    if not shutil.which("node"):
        pytest.skip("node is not installed")
    enable("dsh")
    sayso.serve()
    running = Host()
    yield running
    # Whatever is still open, the plugin neither keeps its host alive nor fails it.
    try:
        assert running.process.communicate(timeout=30) == ("", "")
        assert running.process.returncode == 0
    finally:
        running.process.kill()


def test_sayso_answers_the_later_question_event_and_the_browsers_prompt_is_withdrawn(host, sayso):
    host.ask(QUESTION, WHICH)
    blocking.call("allow", id=sayso.wait_requests(1)[0]["id"], answers=[["SQLite"]])
    assert [host.next(), host.next()] == [{"withdrawn": True}, {"result": CHOICE}]


def test_whatever_the_browser_does_first_stands(host, sayso):
    for command, expected in [
        (["click", CHOICE], {"result": CHOICE}),
        (["dismiss"], {"error": "ASK_CANCELLED"}),
    ]:
        host.ask(QUESTION, WHICH)
        sayso.wait_requests(1)
        host.do(*command)
        assert host.next() == expected
        sayso.wait_session(blocked=False, held=0)


def test_with_nobody_to_ask_the_chain_decides_and_there_is_no_card(host, sayso):
    host.do("ask", QUESTION, {**WHICH, "unattended": True})
    assert host.next() == {"error": "NO_PROVIDER"}
    host.do("ask", APPROVAL, {**BASH, "unattended": True})
    assert host.next() == {"result": "unavailable"}
    host.do("record", {"type": "turn/end", "data": {"reason": {"kind": "completed"}}})
    sayso.wait_session(state="done")
    assert not paths.log().exists()


@pytest.mark.parametrize("how", ["released", "killed", "frozen", "unloaded"])
def test_with_no_answer_from_sayso_the_browser_decides(host, sayso, how):
    host.ask(APPROVAL, BASH)
    (request,) = sayso.wait_requests(1)
    if how == "released":
        sayso.run("release", request["id"])
    elif how == "unloaded":
        host.do("unload")
        sayso.wait_requests(0)
    else:
        sayso.hub.send_signal(signal.SIGKILL if how == "killed" else signal.SIGSTOP)
    host.ask(APPROVAL, BASH)
    host.do("click", "rejected")
    assert host.next() == {"result": "rejected"}


def test_a_frozen_request_is_still_answered(host, sayso):
    host.ask(APPROVAL, BASH, frozen=True)
    sayso.run("allow", sayso.wait_requests(1)[0]["id"])
    assert host.next() == {"result": "allowed-once"}


def test_events_of_another_shape_are_harmless(host, sayso):
    for event in ("session/event", "agent/session-start", "agent/disposed"):
        host.do("emit", event, None, None)
    for kind in ("tool/call", "tool/result", "assistant/message", "turn/end", "new/kind"):
        host.do("record", {"type": kind})
    host.do("ask", APPROVAL, {"agent": None, "unattended": True})
    assert host.next() == {"result": "unavailable"}


def test_a_subagents_end_or_failure_is_not_the_sessions(host, sayso):
    def child(name, parent, kind, **data):
        header = {"id": name, "cwd": "/srv/other", "origin": "subagent", "parentSession": parent}
        host.do("emit", "session/event", {"header": header}, {"type": kind, "data": data})

    child("a", "s-1", "turn/start")
    child("b", "a", "turn/start")
    sayso.wait_session(subagents=2)
    child("a", "s-1", "turn/end", reason={"kind": "completed"})
    child("b", "a", "turn/end", reason={"kind": "error"})
    sayso.wait_session(subagents=0, state="working", new_reply=False, cwd="/srv/shop")
