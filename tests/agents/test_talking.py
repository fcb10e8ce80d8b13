"""Each real agent is started with a message, has its conversation read, and is interrupted."""

import contextlib

import pytest

from sayso.agents import AGENTS
from sayso.client import blocking
from sayso.protocol.commands import GetConversation, GetTask, Interrupt
from sayso.protocol.conversation import Task
from sayso.protocol.wire import UserError
from tests.agents import claude, claude_model, codex, codex_model, copilot, dsh, gemini, opencode, pi, qwen
from tests.agents.steps import Hang, Say, Shell, Together, Tool
from tests.agents.test_reach import send, wait_message
from tests.support.waiting import until

LONG_CALL = "touch began; sleep 120"
TODOS = [{"content": "Read", "status": "completed"}, {"content": "Fix", "status": "in_progress"}]
TODOS_IN_SQL = "INSERT INTO todos (id, title, status) VALUES (1, 'Read', 'done'), (2, 'Fix', 'pending')"
DRIVERS = {
    "claude": (claude.Claude, claude_model.ClaudeModel),
    "codex": (codex.Codex, codex_model.CodexModel),
    "qwen": (qwen.Qwen, qwen.QwenModel),
    "gemini": (gemini.Gemini, gemini.GeminiModel),
    "copilot": (copilot.Copilot, copilot.CopilotModel),
    "opencode": (opencode.OpenCode, opencode.OpenCodeModel),
    "pi": (pi.Pi, pi.PiModel),
}
OPTIONS = {
    "claude": ["--permission-mode", "manual"],
    "gemini": ["-m", gemini.MODEL],
    "pi": ["--provider", "mock", "--model", "mock-1"],
}
# The calls that leave "Read" done and "Fix" under way.
TODO_CALLS = {
    "claude": [
        Tool("TaskCreate", {"subject": "Read", "description": "All of it"}),
        Tool("TaskCreate", {"subject": "Fix", "description": "All of it"}),
        Tool("TaskUpdate", {"taskId": "1", "status": "completed"}),
    ],
    "codex": [Tool("update_plan", {"plan": [{"step": t["content"], "status": t["status"]} for t in TODOS]})],
    "qwen": [Tool("todo_write", {"todos": [{"id": todo["content"], **todo} for todo in TODOS]})],
    "copilot": [Tool("sql", {"description": "Plan", "query": TODOS_IN_SQL})],
    "opencode": [Tool("todowrite", {"todos": [{"priority": "high", **todo} for todo in TODOS]})],
}


def about(sayso):
    row = sayso.wait_session(timeout=60)
    return {"agent": row["agent"], "session_id": row["session_id"]}


def said(sayso):
    entries = blocking.send(GetConversation(**about(sayso))).entries
    return [entry.text for entry in entries if entry.kind != "call" or entry.text == LONG_CALL]


def interrupt(sayso):
    """It is tried until the board and the pane have caught up with the turn."""
    refusals = []

    def is_taken():
        try:
            blocking.send(Interrupt(**about(sayso)))
        except UserError as error:
            assert "look at its pane" not in str(error)
            refusals.append(str(error))
            return False
        return True

    until(is_taken, 20, lambda: refusals[-1])
    sayso.wait_session(state="idle", activity="interrupted")


def assert_refused(sayso, why):
    with pytest.raises(UserError, match=why):
        blocking.send(Interrupt(**about(sayso)))


def assert_stops_a_reply_and_takes_the_next_message(model, sayso):
    send(sayso, model.script([stall := Hang()], "Think hard\nand long"))
    stall.wait(40)
    wait_message("arrived")
    until(lambda: blocking.send(GetTask(**about(sayso))).message == "Think hard\nand long")
    interrupt(sayso)
    assert_refused(sayso, "it is not at work")

    send(sayso, model.script([Say("Going on.")], "Go on"))
    wait_message("arrived")
    sayso.wait_session(timeout=40, state="done", activity="Going on.")
    until(lambda: said(sayso)[-2:] == ["Go on", "Going on."], describe=lambda: said(sayso))


def turn_on_todos(agent):
    if agent.name == "claude":
        agent.env["CLAUDE_CODE_ENABLE_TODO_TOOLS"] = "1"
    elif agent.name == "codex":
        agent.configure(tools={"update_plan": {"enabled": True}})
    elif agent.name == "qwen":
        agent.hooks_file.write_text(
            qwen.SETTINGS.replace('"tools": {', '"tools": {"todoWrite": {"enabled": true}, ')
        )


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("claude", [], "update"),
        ("codex", ["--no-daemon"], "login"),
        ("codex", [], "--help me"),
        ("qwen", [], "--help me"),
        ("gemini", [], "--help me"),
        ("copilot", [], "--help me"),
        ("opencode", [], "--help me"),
        ("pi", [], "@alice says so"),
    ],
)
def test_an_agent_in_a_pane(name, options, message, tmux, sayso, home, request):
    driver, model_class = DRIVERS[name]
    model = model_class()
    request.addfinalizer(model.close)
    agent = driver(tmux, model, home / "shop")
    if name == "codex":
        request.addfinalizer(agent.stop_daemon)
    turn_on_todos(agent)
    # The others are followed by their files alone, which tell the least about an interrupt.
    if name in ("opencode", "pi"):
        sayso.run("hooks", "enable", name)
    elif name == "codex" and not options:
        sayso.run("hooks", "enable", name)
        agent.hooks_file.unlink()  # which leaves only the channel
    sayso.serve()

    todo_calls = TODO_CALLS.get(name, [])
    model.script([*todo_calls, Together(Say("First this."), Shell(LONG_CALL))], message)
    agent._open(*OPTIONS.get(name, []), *options, *AGENTS[name].start_arguments(message))
    if name != "pi":
        agent.wait_for_dialog(90)
        # No file of Qwen's tells of its dialog, so only its pane can.
        sayso.wait_session(state="working" if name == "qwen" else "waiting")
        assert_refused(sayso, "a dialog")
        agent.native_yes()
    agent.wait_for_file("began", 60)

    task = Task(message, "Fix", 1, 2) if todo_calls else Task(message)
    assert blocking.send(GetTask(**about(sayso))) == task
    until(lambda: said(sayso) == [message, "First this.", LONG_CALL], describe=lambda: said(sayso))
    until(lambda: sayso.wait_session()["title"] in (message, "Scripted session"))

    if name == "codex" and not options:
        tmux.run("copy-mode", "-t", agent.pane.id)  # no key could do it now
    interrupt(sayso)
    assert_stops_a_reply_and_takes_the_next_message(model, sayso)


def test_a_message_that_comes_back_taller_than_the_input_box_is_erased(sayso, request):
    agent = request.getfixturevalue("claude")
    sayso.serve()
    message = agent.model.script([stall := Hang()], "\n".join(f"Point {n} of many" for n in range(30)))
    agent._open(*OPTIONS["claude"], *AGENTS["claude"].start_arguments(message)).resize(80, 24)
    stall.wait(40)
    sayso.wait_session()
    interrupt(sayso)
    send(sayso, agent.model.script([Say("Going on.")], "Go on"))
    wait_message("arrived")
    sayso.wait_session(timeout=40, state="done", activity="Going on.")


@pytest.mark.xdist_group("dsh")
def test_dsh(sayso, home):
    sayso.run("hooks", "enable", "dsh")
    sayso.serve()
    with (
        contextlib.closing(dsh.DshModel()) as model,
        contextlib.closing(dsh.Dsh(model, home / "shop")) as agent,
    ):
        agent.start()
        steps = [Tool("todo_write", {"todos": TODOS}), Together(Say("First this."), Shell(LONG_CALL))]
        agent.say(model.script(steps, "Fix it"))
        [request] = sayso.wait_requests(1, 60)
        assert_refused(sayso, "a dialog is open")
        sayso.run("allow", request["id"])
        agent.wait_for_file("began")
        until(lambda: said(sayso) == ["Fix it", "First this.", LONG_CALL], describe=lambda: said(sayso))
        assert blocking.send(GetTask(**about(sayso))) == Task("Fix it", "Fix", 1, 2)
        interrupt(sayso)
        assert_stops_a_reply_and_takes_the_next_message(model, sayso)
