"""What is special to Qoder, CodeBuddy, WorkBuddy, Devin and ZCode, from their documented payloads."""

import contextlib
import json
import os
import shlex
import sqlite3
import time

import pytest

from sayso.agents import AGENTS
from sayso.config import config_file
from sayso.core.modes import Mode
from tests.support.fake_agent import enable, prompt, reply, tool_result, tool_use
from tests.support.speaker import BUDDIES, COLOUR, THEIR_HOOK, Speaker, answer, write_settings


def database(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def tokens(name, session_id=None):
    return {spend.id: tuple(spend.tokens) for spend in AGENTS[name].stored_spends(session_id)}


def test_hooks_imported_from_claude_do_not_pass_for_qoders_own(speak, sayso):
    enable("claude")
    enable("qoder")
    path = write_settings("qoder", AGENTS["claude"].settings_file().read_text())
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
    assert [(spend.folder, spend.at) for spend in AGENTS["zcode"].stored_spends("a")] == [("/shop", 1)]
    path.write_text("no database")
    assert tokens("zcode") == {}


def test_zcodes_switch_is_announced_set_and_taken_back(sayso):
    path = write_settings("zcode", {"hooks": {"events": THEIR_HOOK}})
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
