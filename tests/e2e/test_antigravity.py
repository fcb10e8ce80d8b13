"""Antigravity's hooks and transcripts, and its channel against a stand-in for the app's service."""

import json
import os
import socket
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from pathlib import Path

import anyio
import pytest

from sayso.agents import AGENTS
from sayso.client import blocking
from sayso.core.modes import Mode
from sayso.core.request import Decision
from sayso.protocol.wire import UserError
from sayso.storage import paths
from tests.support.antigravity_service import FakeService, permission, step
from tests.support.fake_agent import Hook, enable
from tests.support.waiting import until

# The finder takes any `agy` on the machine for the writer of a transcript, so these run one at a time.
pytestmark = pytest.mark.xdist_group("antigravity")

POLL, ANSWER = "GetAllCascadeTrajectories", "HandleCascadeUserInteraction"
COLOURS = {"question": "Which one?", "options": [{"id": "1", "text": "Red"}, {"id": "2", "text": "Blue"}]}


@pytest.fixture
def start():
    with ExitStack() as stack:
        yield lambda *flags, **more: stack.enter_context(closing(FakeService(*flags, **more)))


@pytest.fixture
def app(start):
    return start()


@pytest.fixture
def hub(sayso):
    enable("antigravity")
    sayso.serve()
    return sayso


def polled(app, times=2):
    """Wait until the hub has dealt with all that the service now says."""
    target = len(app.calls(POLL)) + times
    until(lambda: len(app.calls(POLL)) >= target, 30)


def transcript(app="antigravity"):
    return Path.home() / ".gemini" / app / "brain/c-1/.system_generated/logs/transcript.jsonl"


def write(path, index, kind, **fields):
    path.parent.mkdir(parents=True, exist_ok=True)
    at = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    with path.open("a") as file:
        print(
            json.dumps({"step_index": index, "type": kind, "status": "DONE", "created_at": at, **fields}),
            file=file,
        )


def fire(event, **fields):
    (handler,) = json.loads(AGENTS["antigravity"].settings_file().read_text())["sayso"][event]
    common = {"conversationId": "c-1", "workspacePaths": ["/srv/shop"], "transcriptPath": str(transcript())}
    return Hook(handler["command"], json.dumps({**common, **fields}).encode(), {}).output()


def test_hooks_go_beside_the_users_and_answer_neutrally_with_no_sayso(sayso, home):
    file = home / ".gemini/config/hooks.json"
    file.parent.mkdir(parents=True)
    file.write_text(theirs := '{\n  "lint": {"enabled": true, "Stop": [{"command": "lint"}]}\n}\n')
    sayso.run("hooks", "enable", "antigravity")
    assert list(json.loads(file.read_text())["sayso"]) == ["PreInvocation", "Stop"]
    assert sayso.health("antigravity")["health"] == "installed"
    paths.launcher().unlink()
    assert (fire("PreInvocation"), fire("Stop")) == ({}, {"decision": "stop"})

    written = file.read_text()
    file.write_text(written.replace('"sayso": {', '"sayso": {"enabled": false,'))
    assert sayso.health("antigravity")["health"] == "disabled"
    file.write_text(written)
    sayso.run("hooks", "disable", "antigravity")
    assert file.read_text() == theirs


def test_the_folder_variable_counts_unless_antigravity_ignores_it(home, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(home / "other"))
    assert AGENTS["antigravity"].settings_file() == home / "other/config/hooks.json"
    (home / ".gemini/antigravity").mkdir(parents=True)
    assert AGENTS["antigravity"].settings_file() == home / ".gemini/config/hooks.json"


def test_hooks_tell_how_each_turn_ends(hub):
    fire("PreInvocation", invocationNum=0)
    hub.wait_session(state="thinking", cwd="/srv/shop", hooked=True)
    write(transcript(), 1, "PLANNER_RESPONSE", content="It builds.\nShall I push it?")
    for fields, expected in [
        ({"terminationReason": "NO_TOOL_CALL"}, {"state": "waiting", "activity": "Shall I push it?"}),
        ({"terminationReason": "USER_CANCELED"}, {"state": "idle"}),
        (
            {"terminationReason": "ERROR", "error": "Out of quota"},
            {"state": "failed", "activity": "Out of quota"},
        ),
        ({"terminationReason": "model_stop", "fullyIdle": False}, {"state": "working"}),
        ({"terminationReason": "max_steps_exceeded"}, {"state": "failed", "activity": "max steps exceeded"}),
    ]:
        fire("Stop", **fields)
        hub.wait_session(blocked=False, **expected)


@pytest.mark.parametrize("folder", ["antigravity", "antigravity-cli"])
def test_the_transcript_tells_the_state_and_tokens_without_hooks(sayso, start, folder):
    path = transcript(folder)
    write(old := Path(str(path).replace("c-1", "c-0")), 0, "USER_INPUT")
    os.utime(old, (1, 1))
    app = start() if folder == "antigravity" else start("-i", program="bin/agy")
    sayso.serve()
    write(path, 0, "USER_INPUT", content="Build it")
    sayso.wait_session(state="thinking", session_id="c-1", pid=app.process.pid, hooked=False)
    calls = [
        {"name": "run_command", "args": {"CommandLine": '"make all"'}},
        {"name": "view_file", "args": {"AbsolutePath": "/srv/a.py"}},
    ]
    write(path, 1, "PLANNER_RESPONSE", tool_calls=calls, input_tokens=100, output_tokens=7)
    sayso.wait_session(state="working", activity="run_command: make all")
    write(path, 2, "RUN_COMMAND")
    sayso.wait_session(state="review")
    write(path, 3, "GENERIC")
    sayso.wait_session(state="thinking")
    write(
        path, 4, "PLANNER_RESPONSE", content="Built.", input_tokens=20, cache_read_tokens=100, output_tokens=3
    )
    sayso.wait_session(state="done", activity="Built.")
    assert sayso.json("usage")["total"] == {"input": 120, "cached": 100, "output": 10, "total": 230}
    assert app.calls() == []
    app.close()
    sayso.wait_empty()


def test_approvals_and_questions_are_answered(app, hub, home):
    app.wait_on(step(permission(), 0, status=9))
    (request,) = hub.wait_requests(1)
    assert (request["tool"], request["summary"]) == ("run_command", "make test")
    hub.wait_session(blocked=True, cwd=str(home / "my shop"), pid=app.process.pid)
    hub.run("allow", request["id"])
    until(app.answers)

    app.wait_on(step(permission("git push"), arguments={"CommandLine": "make && git push --force"}))
    (request,) = hub.wait_requests(1)
    assert [risk["label"] for risk in request["risks"]] == ["force-push"]
    hub.run("deny", request["id"], "-m", "not yet")
    until(lambda: len(app.answers()) == 2)

    several = {**COLOURS, "isMultiSelect": True}
    app.wait_on(step({"askQuestion": {"questions": [several, COLOURS]}}, 8, tool="ask_question"))
    blocking.call("allow", id=hub.wait_requests(1)[0]["id"], answers=[["Blue", "Teal"], []])
    until(lambda: len(app.answers()) == 3)
    hub.wait_session(blocked=False)

    once = {"scope": "PERMISSION_SCOPE_ONCE"}
    responses = [
        {**several, "selectedOptionIds": ["2"], "writeInResponse": "Teal", "skipped": False},
        {**COLOURS, "isMultiSelect": False, "selectedOptionIds": [], "writeInResponse": "", "skipped": True},
    ]
    assert app.answers() == [
        {"cascadeId": "c-1", "interaction": {"trajectoryId": "t-1", **interaction}}
        for interaction in (
            {"stepIndex": 0, "permission": {"allow": True, **once}},
            {"stepIndex": 7, "permission": {"allow": False, **once, "userDenyInstruction": "not yet"}},
            {"stepIndex": 8, "askQuestion": {"cancelled": False, "responses": responses}},
        )
    ]
    assert hub.stop() == ""
    assert not [
        file for file in home.rglob("*") if file.is_file() and app.token.encode() in file.read_bytes()
    ]


def test_a_card_goes_with_its_step_or_its_service(app, hub):
    app.wait_on(step(permission()))
    hub.wait_requests(1)
    app.wait_on()
    hub.wait_session(blocked=False, held=0)
    app.wait_on(step(permission()))
    hub.wait_requests(1)
    app.close()
    hub.wait_session(state="failed", dead=True, held=0)


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("meanwhile", "notice"),
    [
        (lambda app: app.wait_on(), "already ended"),
        (lambda app: app.wait_on(step(permission("rm -rf build"))), "already ended"),
        (lambda app: app.wait_on(step(permission(), arguments={"Cwd": "/"})), "already ended"),
        (lambda app: app.set(faults={POLL: "error"}), "did not respond"),
    ],
)
async def test_an_answer_is_sent_only_if_the_very_same_step_still_waits(app, meanwhile, notice):
    notices = []

    class Port:
        mode = Mode.APPROVE
        sessions = dict

        async def ask(self, report, ask):
            meanwhile(app)
            return Decision(allow=True)

        def notice(self, text):
            notices.append(text)
            running.cancel()

    app.wait_on(step(permission()))
    with anyio.move_on_after(30) as running:
        await AGENTS["antigravity"].run_channel(Port())
    assert notice in notices[0]
    assert app.answers() == []


def test_a_failed_poll_hides_cards_and_remembers_what_was_dismissed(app, hub):
    app.wait_on(step(permission("make one"), 1), step(permission("make two"), 2))
    hub.run("release", next(each["id"] for each in hub.wait_requests(2) if each["summary"] == "make one"))
    app.set(faults={POLL: "error"})
    hub.wait_requests(0)
    app.set(faults={})
    hub.wait_requests(1)
    polled(app)
    assert [each["summary"] for each in hub.requests()] == ["make two"]
    app.wait_on()
    hub.wait_session(blocked=False)
    assert app.answers() == []


def test_an_expired_request_stays_with_the_app(app, sayso):
    enable("antigravity")
    sayso.serve("--wait", "1s")
    app.wait_on(step(permission()))
    until(paths.log().exists)
    polled(app)
    sayso.wait_session(blocked=True, held=0)
    assert [json.loads(line)["outcome"] for line in paths.log().read_text().splitlines()] == ["expired"]
    assert app.answers() == []


def test_an_unconfirmed_answer_is_not_sent_again(app, hub):
    app.set(faults={ANSWER: "hang-up"})
    app.wait_on(step(permission()))
    hub.run("allow", hub.wait_requests(1)[0]["id"])
    until(app.answers)
    polled(app)
    hub.wait_session(blocked=True, held=0)
    assert len(app.answers()) == 1
    app.wait_on()
    hub.wait_session(blocked=False)
    assert "did not confirm" in hub.stop()


def test_an_unfamiliar_request_is_left_to_the_app_until_sayso_is_turned_off(app, hub):
    app.wait_on(step({"runCommand": {}}))
    hub.wait_session(blocked=True, held=0)
    hub.run("hooks", "disable", "antigravity")
    hub.wait_session(blocked=False)
    assert app.answers() == []


def test_the_answer_goes_to_the_server_with_the_step_and_a_subagent_is_its_parents(start, hub):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    flags = "--csrf_token=other", "--extension_server_csrf_token={token}", f"--extension_server_port={port}"
    idle = start()
    busy = start(
        *flags,
        "--app_data_dir",
        "antigravity-ide",
        program="bin/language-server",
        secure=False,
        plain_port=port,
    )
    idle.wait_on(conversation="c-2")
    asked = step(permission("/etc/hosts", "write_file"), conversation="c-2", tool="write_to_file")
    busy.wait_on(asked, conversation="c-2", trajectoryMetadata={"parentConversationId": "c-1"})
    (request,) = hub.wait_requests(1, 30)
    assert request["session_id"] == "c-1"
    assert request["risks"]
    hub.run("allow", request["id"])
    assert until(busy.answers)[0]["cascadeId"] == "c-2"
    assert idle.answers() == []


def test_nothing_but_the_services_own_ports_is_contacted(start, sayso, home, monkeypatch):
    monkeypatch.setenv("SAYSO_ANTIGRAVITY_PATH", str(home / "apps"))
    stranger = start(program="apps/Windsurf/language_server_linux_x64")
    elsewhere = start()
    tokenless = start("-i", program="apps/agy")
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{stranger.plain_port}")
    flags = "--csrf_token", "{token}", "--extension_server_port", str(stranger.plain_port)
    misleading = start(*flags, program="apps/Antigravity/language_server", secure=False)
    app = start(program="apps/Antigravity/language_server")
    app.set(faults={POLL: f"http://127.0.0.1:{stranger.plain_port}"})
    enable("antigravity")
    sayso.serve()
    polled(app)
    assert [each.calls() for each in (stranger, elsewhere, tokenless, misleading)] == [[]] * 4


def test_an_interrupt_is_sent_to_the_service_that_runs_the_conversation(app, hub):
    fire("PreInvocation")
    hub.wait_session(state="thinking")
    app.set(summaries={"c-1": {"status": "CASCADE_RUN_STATUS_RUNNING"}})
    polled(app)
    # The stand-in does not know the call.
    with pytest.raises(UserError, match="Antigravity did not confirm it"):
        blocking.call("interrupt", agent="antigravity", session_id="c-1")
    assert app.calls("CancelCascadeInvocation") == [{"cascadeId": "c-1"}]
