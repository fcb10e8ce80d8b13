"""The Codex desktop app's channel, against a stand-in on a real socket."""

import json
from contextlib import closing

import pytest

from sayso.client import blocking
from tests.support.codex_desktop import FakeDesktop
from tests.support.waiting import until

QUESTIONS = "item/tool/requestUserInput"
COLOUR = {
    "id": "colour",
    "header": "Colour",
    "question": "Which colour?",
    "options": [{"label": "Red"}, {"label": "Blue"}],
}


@pytest.fixture
def agent(fake, sayso):
    agent = fake("codex")
    agent.write({"type": "session_meta", "payload": {"originator": "Codex Desktop"}})
    sayso.serve()
    agent.tell("UserPromptSubmit")
    return agent


@pytest.fixture
def app(agent, home):
    """It starts after Sayso, which has found no socket until then."""
    with closing(FakeDesktop(home / ".codex" / "ipc" / "ipc.sock", agent.session_id, agent.cwd)) as app:
        until(lambda: app.following)
        yield app


def the_card(sayso):
    return sayso.wait_requests(1)[0]["id"]


def answers(app, count):
    until(lambda: len(app.received) == count, describe=lambda: app.received)
    return [params["response"] for _, params in app.received]


def wait_notice(sayso, text):
    assert text in sayso.hub.stderr.readline()


@pytest.mark.parametrize("request_id", [7, "7"])
def test_a_question_is_answered_under_its_own_id(app, sayso, request_id):
    app.ask(request_id, QUESTIONS, questions=[COLOUR, {"id": "why", "question": "Why?", "options": None}])
    blocking.call("allow", id=the_card(sayso), answers=[["Blue"], ["It is calm"]])
    assert answers(app, 1) == [
        {"answers": {"colour": {"answers": ["Blue"]}, "why": {"answers": ["It is calm"]}}}
    ]
    assert app.state["requests"] == []
    assert app.discovery_replies == [{"canHandle": False}]
    sayso.wait_session(blocked=False)


def test_computer_use_and_permissions_are_answered(app, sayso):
    meta = {"codex_approval_kind": "mcp_tool_call", "connector_id": "computer-use", "tool_name": "click"}
    prompt = {
        "mode": "form",
        "message": "Let Codex use Mail?",
        "_meta": {**meta, "persist": ["session", "always"]},
    }
    for number, (op, how) in enumerate([("allow", {}), ("allow", {"grant": True}), ("deny", {})]):
        app.ask(number, "mcpServer/elicitation/request", **prompt)
        (card,) = sayso.wait_requests(1)
        assert card["summary"] == "Let Codex use Mail?"
        blocking.call(op, id=card["id"], **how)
    app.ask(
        3, "item/permissions/requestApproval", permissions={"network": {"enabled": True}, "fileSystem": None}
    )
    sayso.run("allow", the_card(sayso))
    assert answers(app, 4) == [
        {"action": "accept", "content": {}, "_meta": None},
        {"action": "accept", "content": {}, "_meta": {"persist": "session"}},
        {"action": "decline", "content": None, "_meta": None},
        {"permissions": {"network": {"enabled": True}}, "scope": "turn"},
    ]


def test_mid_turn_questions_are_answered_by_steering_and_end_with_the_turn(app, sayso):
    asked = [{"title": "Which one?", "options": ["Red", "Blue"]}, {"title": "How big?"}, {"title": "When?"}]
    app.add_item({"type": "agentMessage", "id": "i-1", "questions": asked})
    cards = {card["summary"]: card["id"] for card in sayso.wait_requests(3)}
    blocking.call("allow", id=cards["Which one?"], answers=[["Blue"]])
    ((_, steering),) = until(lambda: app.received)
    opening, replies, closing_tag = steering["input"][0]["text"].split("\n")
    assert (opening, closing_tag) == (
        "<send_user_message_question_reply>",
        "</send_user_message_question_reply>",
    )
    key = '["request_user_input_async","i-1",0]'
    assert json.loads(replies) == [{"questionItemId": key, "question": "Which one?", "answer": "Blue"}]
    assert steering["restoreMessage"]["id"] == steering["clientUserMessageId"]

    in_the_app = steering["input"][0]["text"].replace(",0]", ",1]")
    app.add_item({"type": "userMessage", "content": [{"type": "text", "text": in_the_app}]})
    assert sayso.wait_requests(1)[0]["summary"] == "When?"
    app.patch("replace", ["turns", 0, "status"], "completed")
    sayso.wait_requests(0)


def test_a_command_has_just_the_hooks_card_and_a_secret_has_none(app, agent, sayso):
    hook = agent.ask("make", turn_id="t1")
    card = the_card(sayso)
    app.ask(1, "item/commandExecution/requestApproval", command="make")
    app.ask(2, QUESTIONS, questions=[{**COLOUR, "isSecret": True}])
    app.ask(3, QUESTIONS, questions=[COLOUR])
    assert [each["summary"] for each in sayso.wait_requests(2)] == ["make", "Which colour?"]
    sayso.run("allow", card)
    assert hook.decision() == {"behavior": "allow"}
    assert app.received == []


def test_a_prompt_with_no_card_shows_as_blocked(app, sayso):
    app.ask(1, "mcpServer/elicitation/request", mode="url", message="Sign in")
    sayso.wait_session(blocked=True, held=0)
    app.patch("remove", ["requests", 0])
    sayso.wait_session(blocked=False)


@pytest.mark.parametrize(
    "settle",
    [
        lambda app: app.patch("remove", ["requests", 0]),
        lambda app: app.patch("add", ["requests", 0, "completed"], True),
        FakeDesktop.close_window,
        FakeDesktop.close,
    ],
    ids=["removed", "completed", "window closed", "app quit"],
)
def test_a_card_goes_when_its_prompt_does(app, sayso, settle):
    app.ask(1, QUESTIONS, questions=[COLOUR])
    card = the_card(sayso)
    settle(app)
    sayso.wait_requests(0)
    assert "settled elsewhere" in sayso.run("deny", card, ok=False).stderr
    sayso.wait_session(blocked=False)


@pytest.mark.parametrize("change", ["request", "owner"])
def test_nothing_is_sent_if_things_change_just_before_the_answer(app, sayso, change):
    def at_the_last_moment():
        app.before_discovery = lambda: None
        app.patch("remove", ["requests", 0], lost=change == "owner")
        if change == "owner":
            app.owner, app.following = "window-2", False
        app.ask(1, QUESTIONS, questions=[{**COLOUR, "question": "Which colour now?"}])

    app.ask(1, QUESTIONS, questions=[COLOUR])
    card = the_card(sayso)
    app.before_discovery = at_the_last_moment
    blocking.call("allow", id=card, answers=[["Red"]])
    blocking.call("allow", id=the_card(sayso), answers=[["Blue"]])
    assert answers(app, 1) == [{"answers": {"colour": {"answers": ["Blue"]}}}]


def test_an_answer_that_failed_is_told_of_and_never_sent_again(app, sayso):
    app.fails_with = "request-timeout"
    app.ask(1, QUESTIONS, questions=[COLOUR])
    blocking.call("allow", id=the_card(sayso), answers=[["Red"]])
    wait_notice(sayso, "may not have your answer (request-timeout)")
    app.hang_up()
    until(lambda: app.following)
    app.ask(2, QUESTIONS, questions=[{**COLOUR, "question": "Next?"}])
    assert [card["summary"] for card in until(sayso.requests)] == ["Next?"]
    assert len(app.received) == 1


def test_expiry_sends_nothing_and_leaves_the_session_blocked(app, sayso):
    app.ask(1, QUESTIONS, questions=[COLOUR])
    the_card(sayso)
    blocking.call("set_wait", wait="1s")
    sayso.wait_session(blocked=True, held=0)
    app.patch("remove", ["requests", 0])
    sayso.wait_session(blocked=False)
    assert app.received == []


def test_a_gap_or_a_bad_frame_brings_a_fresh_snapshot(app, sayso):
    entry = {"id": 1, "method": QUESTIONS, "params": {"questions": [COLOUR]}}
    app.patch("add", ["requests", 0], entry, lost=True)
    app.patch("replace", ["cwd"], "/")
    the_card(sayso)
    assert (app.snapshots, app.connections) == (2, 1)
    app.send_raw(b"\xff\xff\xff\xff")
    until(lambda: (app.snapshots, app.connections) == (3, 2))
    the_card(sayso)


def test_an_unknown_version_shows_no_card(app, sayso):
    app.ask(1, QUESTIONS, questions=[COLOUR])
    the_card(sayso)
    app.version = 14
    app.patch("replace", ["cwd"], "/")
    wait_notice(sayso, "cannot follow")
    assert sayso.requests() == []


def test_a_thread_is_followed_only_during_a_turn_and_while_codex_is_on(app, agent, sayso):
    app.patch("replace", ["turns", 0, "status"], "completed")
    until(lambda: not app.following)
    turn = {
        "turnId": "t2",
        "status": "inProgress",
        "items": [{"type": "agentMessage", "id": "i", "questions": [{"title": "Go?"}]}],
    }
    history = {"islands": [{"entries": [{"value": "k"}]}], "entitiesByKey": {"k": turn}}
    app.patch("add", ["turnHistory"], {"kind": "canonical", "history": history})
    agent.write({"type": "event_msg", "payload": {"type": "task_started"}})
    the_card(sayso)
    sayso.run("hooks", "disable", "codex")
    sayso.wait_requests(0)
    until(lambda: not app.following)


def test_a_message_starts_a_turn(app, agent, sayso):
    app.patch("replace", ["turns", 0, "status"], "completed")
    agent.tell("Stop", last_assistant_message="Done.")
    sayso.wait_session(state="done")
    blocking.call("message", agent="codex", session_id=agent.session_id, text="Go on")
    ((method, params),) = until(lambda: app.received)
    assert (method, params["turnStart"]["request"]["input"][0]["text"]) == (
        "thread-follower-start-turn",
        "Go on",
    )
