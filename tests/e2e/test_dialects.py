"""Agents that speak Claude Code's dialect and cannot be run here: their documented payloads, end to end."""

import contextlib
import json
import os
import shlex
import sqlite3
import time

import pytest

from sayso.agents import AGENTS
from sayso.client import blocking
from sayso.config import config_file
from sayso.core.modes import Mode
from tests.support.fake_agent import enable, prompt, reply, tool_result, tool_use
from tests.support.speaker import Speaker
from tests.support.waiting import until

QODERS = ["qoder", "qoder-cn", "qoderwork"]
BUDDIES = ["codebuddy", "workbuddy"]
NAMES = [*QODERS, *BUDDIES, "devin", "zcode"]
RULE = {
    "type": "addRules",
    "rules": [{"toolName": "Bash", "ruleContent": "make:*"}],
    "behavior": "allow",
    "destination": "localSettings",
}
COLOUR = {"question": "Which colour?", "options": [{"label": "Red"}, {"label": "Blue"}], "multiSelect": True}
THEIR_HOOK = {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}


@pytest.fixture
def speak(sayso):
    with contextlib.ExitStack() as stack:

        def make(name, *flags, mode=None):
            enable(name, mode)
            if sayso.hub is None:
                sayso.serve()
            return stack.enter_context(contextlib.closing(Speaker(name, *flags)))

        yield make


def answer(sayso, verb, **fields):
    (request,) = sayso.wait_requests(1)
    blocking.call(verb, id=request["id"], **fields)


def settings(name, text):
    path = AGENTS[name].settings_file()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text if isinstance(text, str) else json.dumps(text))
    return path


def database(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def tokens(name, session_id=None):
    return {spend.id: tuple(spend.tokens) for spend in AGENTS[name].stored_spends(session_id)}


@pytest.mark.parametrize("name", NAMES)
def test_a_turn_with_each_answer(speak, sayso, name):
    agent = speak(name)
    agent.tell("SessionStart", source="startup")
    pane = None if name in ("qoderwork", "workbuddy") else "%7"
    sayso.wait_session(agent=name, state="idle", cwd=str(agent.cwd), pid=agent.process.pid, pane=pane)
    agent.tell("UserPromptSubmit", prompt="Build it")
    sayso.wait_session(state="thinking")

    outputs = []
    for verb, fields in (("allow", {}), ("deny", {"reason": "不要 use ninja"}), ("release", {})):
        hook = agent.ask(f"make {verb}")
        sayso.wait_session(blocked=True, activity=f"{agent.shell}: make {verb}")
        answer(sayso, verb, **fields)
        outputs.append(hook.output())
    if name == "devin":
        expected = [{"decision": "approve"}, {"decision": "block", "reason": "不要 use ninja"}]
    else:
        expected = [
            {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}
            for decision in ({"behavior": "allow"}, {"behavior": "deny", "message": "不要 use ninja"})
        ]
    assert outputs == [*expected, agent.silence]

    agent.tell("Stop", last_assistant_message="It builds.")
    sayso.wait_session(state="done", blocked=False, new_reply=True, activity="It builds.")
    hook = agent.ask()
    sayso.wait_requests(1)
    sayso.stop()
    assert hook.output() == agent.silence
    assert agent.ask().output() == agent.silence


@pytest.mark.parametrize("name", NAMES)
def test_plans_and_most_questions_stay_with_the_agent(speak, sayso, name):
    agent = speak(name)
    tools = AGENTS[name].tools
    asked = {tools.plan[0]: {"plan": "# Do it"}, tools.question[0]: {"questions": [COLOUR]}}
    for tool, tool_input in list(asked.items())[: 1 if name == "zcode" else 2]:
        assert agent.ask(tool=tool, tool_input=tool_input).output() == agent.silence
    sayso.wait_session(blocked=True, held=0)


@pytest.mark.parametrize(
    ("name", "flags", "seconds"),
    [
        ("qoder", [], 600),
        ("qoder", ["--print", "--input-format=stream-json"], 25),
        ("qoderwork", [], 25),
        ("codebuddy", [], 600),
        ("workbuddy", [], 25),
        ("devin", [], 600),
        ("qwen", [], 55),
        ("zcode", ["app-server"], 600),
    ],
)
def test_how_long_a_request_is_held(speak, sayso, name, flags, seconds):
    speak(name, *flags).ask()
    sayso.wait_requests(1)
    assert sayso.json("status")["requests"][0]["expires_in"] == pytest.approx(seconds, abs=15)


@pytest.mark.parametrize("name", ["qoder", "codebuddy", "devin"])
def test_a_headless_run_is_never_held(speak, sayso, name):
    assert speak(name, "-p", "Build it").ask().output() is None
    sayso.wait_session(blocked=False, pane=None)


@pytest.mark.parametrize(
    ("name", "key", "asking", "telling"),
    [
        ("qoder", "timeout", 86400, 10),
        ("qwen", "timeout", 86400000, 10000),
        ("zcode", "timeoutMs", 86400000, 10000),
    ],
)
def test_timeouts_are_in_the_agents_unit(name, key, asking, telling):
    enable(name)
    hooks = json.loads(AGENTS[name].settings_file().read_text())["hooks"]
    events = hooks.get("events", hooks)
    assert [events[event][0]["hooks"][0][key] for event in ("PermissionRequest", "Stop")] == [asking, telling]


@pytest.mark.parametrize(
    ("name", "variables", "file"),
    [
        ("qwen", {"QWEN_HOME": "~/q"}, "q/settings.json"),
        ("qoder", {"QODER_CONFIG_DIR": "~/a", "QODER_CLI_HOME": "~/b"}, "a/settings.json"),
        ("qoder", {"QODER_CLI_HOME": "~/b"}, "b/.qoder/settings.json"),
        ("qoder-cn", {"QODERCN_CONFIG_DIR_NAME": ".c", "QODER_CONFIG_DIR": "~/a"}, ".c/settings.json"),
        ("qoder-cn", {}, ".qodercn/settings.json"),
        ("workbuddy", {}, ".workbuddy-ai/settings.json"),
        ("codebuddy", {"CODEBUDDY_CONFIG_DIR": "~/d"}, "d/settings.json"),
        ("devin", {}, ".config/devin/config.json"),
        ("zcode", {}, ".zcode/cli/config.json"),
    ],
)
def test_the_folder_is_the_one_that_the_agent_uses(home, name, variables, file):
    os.environ.update(variables)
    (home / file).parent.mkdir(parents=True)
    enable(name)
    assert "PermissionRequest" in (home / file).read_text()


@pytest.mark.parametrize(
    ("name", "text", "health"),
    [
        ("devin", '{\n  // mine\n  "model": "swe"\n}\n', "installed"),
        ("qoder", '{\n  // mine\n  "model": "auto"\n}\n', "has comments"),
        ("qwen", '{\n  // mine\n  "disableAllHooks": true\n}\n', "hooks disabled"),
        ("zcode", '{"hooks": {"enabled": false}}', "hooks disabled"),
    ],
)
def test_health_names_what_keeps_hooks_from_running(sayso, name, text, health):
    path = settings(name, text)
    enable(name)
    assert sayso.health(name)["health"] == health
    enable(name, Mode.OFF)
    assert path.read_text() == text


@pytest.mark.parametrize("name", [*NAMES, "qwen"])
def test_every_mode_keeps_the_users_hook_and_removal_restores_the_file(name):
    path = settings(name, {"hooks": {"events": THEIR_HOOK} if name == "zcode" else THEIR_HOOK})
    before = path.read_bytes()
    for mode in AGENTS[name].modes:
        enable(name, mode)
        assert "say done" in path.read_text()
        assert ("PreToolUse ask" in path.read_text()) == (mode is Mode.GATE)
    enable(name, Mode.OFF)
    assert path.read_bytes() == before


def test_hooks_imported_from_claude_do_not_pass_for_qoders_own(speak, sayso):
    enable("claude")
    enable("qoder")
    path = settings("qoder", AGENTS["claude"].settings_file().read_text())
    assert sayso.health("qoder")["health"] == "incomplete"
    enable("qoder")
    assert " claude " not in path.read_text()


def test_qoders_registry_clears_a_card_that_its_dialog_won(speak, sayso):
    agent = speak("qoder")
    agent.register("waiting")
    hook = agent.ask()
    sayso.wait_requests(1)
    # A rewrite can pass for a new dialog only once a person could have answered the first.
    time.sleep(1.5)
    agent.register("waiting", name="A new title")
    sayso.wait_session(title="A new title", held=1)
    agent.register("busy")
    assert hook.output() is None
    sayso.wait_session(blocked=False)


@pytest.mark.parametrize("sign", ["result", "process"])
def test_without_its_registry_qoders_call_clears_the_card(speak, sayso, sign):
    agent, command = speak("qoder"), "grep 'two words'"
    agent.write(prompt(), tool_use("1", command=command))
    hook = agent.ask(command)
    agent.run(f"cat - {shlex.quote(command)}")
    sayso.wait_session(held=1)
    if sign == "result":
        agent.write(tool_result("1"))
    else:
        agent.run(command)
    assert hook.output() is None
    sayso.wait_session(blocked=False, state="thinking" if sign == "result" else "working")


def test_qoder_is_followed_without_hooks(sayso):
    with contextlib.closing(Speaker("qoder-cn")) as agent:
        agent.write(prompt(), reply("好了", id="m", usage={"input_tokens": 70, "output_tokens": 5}))
        agent.register("idle")
        sayso.serve()
        sayso.wait_session(agent="qoder-cn", hooked=False, pid=agent.process.pid)
        assert sayso.json("usage")["total"]["total"] == 75
    sayso.wait_empty()


@pytest.mark.parametrize("name", BUDDIES)
def test_the_gate_objects_asks_or_stays_silent(speak, sayso, name):
    config_file.save("gate", "all")
    agent = speak(name, mode=Mode.GATE)

    def through_the_gate(verb, mode):
        hook = agent.call("PreToolUse", f"make {verb}", f"{verb} {mode}", permission_mode=mode)
        answer(sayso, verb)
        return hook.output()

    denied = through_the_gate("deny", "dontAsk")
    assert denied["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert denied.get("decision") == ("block" if name == "workbuddy" else None)
    assert through_the_gate("allow", "default") == agent.silence
    assert agent.ask("make allow").decision() == {"behavior": "allow"}
    assert through_the_gate("release", "dontAsk") == agent.silence
    assert through_the_gate("release", "default")["hookSpecificOutput"]["permissionDecision"] == "ask"


def test_codebuddys_stop_takes_its_reply_from_the_transcript(speak, sayso):
    agent = speak("codebuddy")
    said = {"role": "assistant", "status": "completed", "content": [{"text": "Which one?"}]}
    agent.write({"type": "message", "timestamp": time.time() * 1000, **said})
    agent.tell("Stop", agent_type="cli")
    sayso.wait_session(state="waiting", blocked=False, activity="Which one?")


def test_workbuddys_habits(speak, sayso):
    agent = speak("workbuddy")
    advice = sayso.health("workbuddy")["advice"]
    assert all(words in advice for words in ("full quit", "folder open", "dontAsk"))
    agent.tell("Notification", session_id=None, notification_type="permission_prompt")
    sayso.wait_session(session_id=agent.session_id, blocked=True, held=0)
    agent.beat(sessionId=f"interactive-{agent.process.pid}")
    assert AGENTS["workbuddy"].finder().find() == []


@pytest.mark.parametrize("name", ["qoderwork", "devin", "zcode"])
def test_hooks_tell_of_calls_and_the_next_prompt_ends_a_silent_turn(speak, sayso, name):
    agent = speak(name)
    agent.call("PreToolUse").output()
    sayso.wait_session(state="working", activity=f"{agent.shell}: make")
    agent.ask()
    answer(sayso, "release")
    agent.call("PostToolUse").output()
    sayso.wait_session(state="thinking", blocked=False)

    agent.call("PreToolUse", "make clean", "2").output()
    agent.ask("make clean")
    answer(sayso, "release")
    sayso.wait_session(blocked=True)
    agent.tell("UserPromptSubmit", prompt="Not that")
    sayso.wait_session(state="thinking", blocked=False)


def test_devin_is_found_by_its_lock(sayso, home):
    locks = home / ".local/share/devin/cli/session_locks"
    locks.mkdir(parents=True)
    with contextlib.closing(Speaker("devin")) as agent:
        for name, content in (
            ("brave-otter", agent.process.pid),
            ("old-news", agent.process.pid),
            ("odd", "x"),
        ):
            (locks / f"{name}.lock").write_text(f"{content}\n")
        os.utime(locks / "old-news.lock", (1, 1))
        sayso.serve()
        sayso.wait_session(agent="devin", session_id="brave-otter", state="idle", pid=agent.process.pid)
    sayso.wait_empty()


def test_devins_tokens_count_each_request_once(sayso, home):
    path = home / ".local/share/devin/cli/sessions.db"

    def node(session, request, output):
        metrics = {
            "input_tokens": 10,
            "cache_creation_tokens": None,
            "cache_read_tokens": 80,
            "output_tokens": output,
        }
        message = json.dumps({"metadata": {"request_id": request, "metrics": metrics}})
        return f"INSERT INTO message_nodes VALUES (NULL, '{session}', {int(time.time())}, '{message}');"

    database(
        path,
        "CREATE TABLE sessions (id, working_directory);"
        "INSERT INTO sessions VALUES ('a', '/shop'), ('b', '/api');"
        "CREATE TABLE message_nodes (row_id INTEGER PRIMARY KEY, session_id, created_at, chat_message);"
        "INSERT INTO message_nodes VALUES (NULL, 'a', 0, 'not JSON'), (NULL, 'a', 0, '{}');"
        + node("a", "r1", 5)
        * 2,
    )
    assert sayso.json("usage")["projects"] == [
        {"project": "/shop", "input": 10, "cached": 80, "output": 5, "total": 95}
    ]
    assert tokens("devin") == {"r1": (10, 80, 5)}
    database(path, node("b", "r2", 7))
    assert tokens("devin") == {"r1": (10, 80, 5), "r2": (10, 80, 7)}
    assert tokens("devin", "b") == {"r2": (10, 80, 7)}


def test_zcodes_tokens_in_either_way_of_counting(home):
    path = home / ".zcode/cli/db/db.sqlite"
    database(
        path,
        "CREATE TABLE session (id, directory); INSERT INTO session VALUES ('a', '/shop');"
        "CREATE TABLE model_usage (id, session_id, input_tokens, output_tokens, reasoning_tokens,"
        " cache_read_input_tokens, cache_creation_input_tokens, computed_total_tokens,"
        " started_at, completed_at);"
        "INSERT INTO model_usage VALUES ('within', 'a', 100, 20, 5, 60, 10, 120, 1000, 2000),"
        " ('beside', 'b', 30, 15, 5, 60, 10, 120, 1000, NULL), ('failed', 'a', NULL, 'x', 0, 0, 0, 0, 0, 0);",
    )
    assert tokens("zcode") == {"within": (40, 60, 20), "beside": (40, 60, 20)}
    assert [(spend.folder, spend.at) for spend in AGENTS["zcode"].stored_spends("a")] == [("/shop", 2)]
    path.write_text("no database")
    assert tokens("zcode") == {}


def test_zcodes_switch_is_announced_set_and_taken_back(sayso):
    path = settings("zcode", {"hooks": {"events": THEIR_HOOK}})
    before = path.read_text()
    preview = sayso.run("hooks", "enable", "zcode", "--dry-run")
    assert "also starts your 1 other hook" in preview.stdout + preview.stderr
    enable("zcode")
    hooks = json.loads(path.read_text())["hooks"]
    assert hooks["enabled"] is True
    assert not {"Notification", "SessionEnd"} & set(hooks["events"])
    enable("zcode", Mode.OFF)
    assert path.read_text() == before


def test_zcodes_questions_and_its_output_cap(speak, sayso):
    agent = speak("zcode")
    hook = agent.ask(tool="AskUserQuestion", tool_input={"questions": [COLOUR]})
    answer(sayso, "allow", answers=[["Red", "Blue"]])
    assert hook.decision()["updatedInput"] == {
        "questions": [COLOUR],
        "answers": {"Which colour?": "Red, Blue"},
    }

    hook = agent.ask()
    answer(sayso, "deny", reason="不" * 20_000)
    assert 15_000 < len(hook.decision()["message"].encode()) < 32_768

    long = {"questions": [{**COLOUR, "question": "Why? " * 3500}]}
    assert agent.ask(tool="AskUserQuestion", tool_input=long).output() is None


def test_zcodes_dialog_wins_by_killing_the_hook_and_a_new_session_replaces_the_old(speak, sayso):
    agent = speak("zcode")
    agent.write(prompt(), reply("From a temporary file"))
    hook = agent.ask()
    sayso.wait_requests(1)
    os.killpg(hook.process.pid, 15)
    hook.process.communicate()
    sayso.wait_session(held=0, blocked=False, new_reply=False)
    agent.session_id = "next"
    agent.tell("SessionStart", source="startup")
    sayso.wait_session(session_id="next")


def test_all_of_them_beside_claude(speak, fake, sayso):
    agents = [speak(name) for name in NAMES] + [fake("claude")]
    hooks = {agent.name: agent.ask(f"make {agent.name}") for agent in agents}
    for request in sayso.wait_requests(len(agents), 30):
        assert request["summary"] == f"make {request['agent']}"
        blocking.call("deny", id=request["id"], reason=f"<{request['agent']}>")
    assert all(f"<{name}>" in json.dumps(hook.output()) for name, hook in hooks.items())
    until(lambda: len(sayso.sessions()) == len(agents))
