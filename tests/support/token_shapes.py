"""Made-up usage records, in each shape that ccusage reads. A shape writes its files under HOME."""

import contextlib
import json
import sqlite3
from datetime import datetime
from pathlib import Path

SHAPES = {}
DAY_1 = "2026-03-01T10:00:00.000Z"
DAY_2 = "2026-03-02T10:00:00.000Z"


def shape(function):
    """Its name starts with the agent's."""
    SHAPES[function.__name__] = function
    return function


def at(second):
    return f"2026-03-01T10:00:{second:02}.000Z"


def millis(time):
    return int(datetime.fromisoformat(time).timestamp() * 1000)


def place(name):
    path = Path.home() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def lines(*records):
    return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records).encode()


def write(name, *records):
    place(name).write_bytes(lines(*records))


def write_json(name, document):
    place(name).write_text(json.dumps(document, indent=2))


def write_table(name, table, *rows):
    with contextlib.closing(sqlite3.connect(place(name))) as database, database:
        columns = list(rows[0])
        database.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
        marks = ", ".join(f":{column}" for column in columns)
        database.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)


# Claude Code


def claude(message_id, output=30, time=DAY_1, usage=(), **fields):
    counts = {"input_tokens": 7, "cache_creation_input_tokens": 100, "cache_read_input_tokens": 2000}
    message = {"model": "claude-sonnet-4-5", "usage": {**counts, "output_tokens": output, **dict(usage)}}
    if message_id:
        message["id"] = message_id
    record = {"type": "assistant", "sessionId": "a", "cwd": "/shop", "timestamp": time, "message": message}
    return {
        name: value for name, value in (record | {"requestId": f"r{message_id}"} | fields).items() if value
    }


@shape
def claude_blocks_and_a_resumed_copy():
    write(".claude/projects/shop/a.jsonl", claude("1", output=1), claude("1"), claude("2", time=DAY_2))
    write(".claude/projects/shop/b.jsonl", claude("1", sessionId="b"), claude("3", sessionId="b"))


@shape
def claude_side_question_that_replays_its_parent():
    write(".claude/projects/shop/a.jsonl", claude("1"))
    replay = claude("1", requestId="other", isSidechain=True)
    write(".claude/projects/shop/a/subagents/agent-x.jsonl", replay, claude("2", isSidechain=True))


@shape
def claude_gateway_that_reuses_a_message_id():
    write(".claude/projects/shop/a.jsonl", claude("1", requestId="x"), claude("1", 50, at(9), requestId="y"))


@shape
def claude_gateway_with_no_request_id():
    later = claude("1", time=at(9), usage={"input_tokens": 90}, requestId="")
    write(".claude/projects/shop/a.jsonl", claude("1", requestId=""), claude("1", requestId=""), later)
    write(".claude/projects/shop/b.jsonl", claude("1", time=DAY_2, requestId="", sessionId="b"))


@shape
def claude_with_no_ids_or_type():
    write(".claude/projects/shop/a.jsonl", claude("", requestId="", type=""), claude("", 50, at(5), type=""))


@shape
def claude_subagent_progress():
    def progress(inner):
        return {"type": "progress", "sessionId": "a", "timestamp": DAY_1, "data": {"message": inner}}

    write(".claude/projects/shop/a.jsonl", progress(claude("1")), progress(claude("2", 70)))
    write(".claude/projects/shop/a/subagents/agent-x.jsonl", claude("1", isSidechain=True))


@shape
def claude_advisor():
    own = {"type": "message", "input_tokens": 7, "output_tokens": 30}
    advisor = {
        "type": "advisor_message",
        "model": "claude-opus-4-5",
        "input_tokens": 900,
        "output_tokens": 40,
    }
    record = claude("1", usage={"iterations": [own, advisor, advisor]})
    write(".claude/projects/shop/a.jsonl", record, record)


@shape
def claude_cache_writes_by_lifetime():
    by_lifetime = {"ephemeral_5m_input_tokens": 300, "ephemeral_1h_input_tokens": 500}
    write(".claude/projects/shop/a.jsonl", claude("1", usage={"cache_creation": by_lifetime}))


@shape
def claude_under_xdg():
    write(".config/claude/projects/shop/a.jsonl", claude("1"))


# Codex

CODEX = ".codex/sessions/2026/03/01/rollout-{}.jsonl"


def codex_usage(calls):
    counts = {"input_tokens": 1000, "cached_input_tokens": 400, "output_tokens": 50}
    counts |= {"reasoning_output_tokens": 20, "total_tokens": 1050}
    return {name: count * calls for name, count in counts.items()}


def codex_start(thread, time=DAY_1, **fields):
    return {"timestamp": time, "type": "session_meta", "payload": {"id": thread, "cwd": "/shop", **fields}}


def codex_event(time, kind, **fields):
    return {"timestamp": time, "type": "event_msg", "payload": {"type": kind, **fields}}


def codex_count(time, total=None, last=None):
    info = {"total_token_usage": total, "last_token_usage": last}
    return codex_event(time, "token_count", info={name: usage for name, usage in info.items() if usage})


def codex_turn(time, calls, turn=None):
    start = codex_event(time, "task_started", turn_id=turn)
    return start, codex_count(time, codex_usage(calls), codex_usage(1))


@shape
def codex_repeats_and_an_archived_copy():
    records = (
        codex_start("a"),
        *codex_turn(at(5), 1, "t1"),
        codex_count(at(6), codex_usage(1), codex_usage(1)),
    )
    write(CODEX.format("a"), *records, *codex_turn(DAY_2, 2, "t2"))
    write(".codex/archived_sessions/rollout-a.jsonl", *records)


@shape
def codex_running_totals_alone():
    counts = codex_count(at(5), codex_usage(1)), codex_count(at(6), codex_usage(1))
    write(CODEX.format("a"), codex_start("a"), *counts, codex_count(DAY_2, codex_usage(4)))


@shape
def codex_last_usage_alone():
    write(CODEX.format("a"), *(codex_count(at(second), last=codex_usage(1)) for second in (5, 6)))


@shape
def codex_with_no_header_or_total():
    usage = {"input_tokens": 1000, "cache_read_input_tokens": 400, "output_tokens": 50}
    write(".codex/sessions/one.jsonl", codex_count(at(5), usage, usage))
    write(".codex/sessions/two.jsonl", codex_count(at(9), usage, usage))


@shape
def codex_fork():
    write(CODEX.format("a"), codex_start("a"), *codex_turn(at(5), 1, "t1"), *codex_turn(at(30), 2, "t2"))
    copied = codex_start("a", at(20)), *codex_turn(at(20), 1, "t1")
    write(
        CODEX.format("b"), codex_start("b", at(20), forked_from_id="a"), *copied, *codex_turn(at(40), 2, "t3")
    )


@shape
def codex_subagent_with_no_turn_ids():
    write(CODEX.format("a"), codex_start("a"), *codex_turn(at(5), 1), *codex_turn(at(6), 2))
    start = codex_start("b", at(20), source={"subagent": {"thread_spawn": {"parent_thread_id": "a"}}})
    write(CODEX.format("b"), start, *codex_turn(at(20), 1), *codex_turn(at(20), 2), *codex_turn(at(40), 3))


@shape
def codex_fork_whose_parent_is_gone():
    start = codex_start("b", at(20), forked_from_id="a")
    write(CODEX.format("b"), start, *codex_turn(at(20), 1), *codex_turn(at(20), 2), *codex_turn(at(40), 3))


@shape
def codex_saved_exec_output():
    chat = {"prompt_tokens": 50, "cached_tokens": 5, "completion_tokens": 12}
    write(
        ".codex/sessions/run.jsonl",
        {"type": "turn.completed", "timestamp": at(1), "usage": codex_usage(1)},
        {"type": "result", "data": {"timestamp": at(2), "usage": chat}},
        {"type": "result", "created_at": DAY_2, "response": {"usage": {"input": 9, "output": "4"}}},
    )


@shape
def codex_cache_writes():
    usage = codex_usage(1) | {"cache_write_input_tokens": 100}
    write(CODEX.format("a"), codex_start("a"), codex_count(millis(at(5)), usage, usage))


# Copilot CLI


def copilot_usage(calls):
    counts = {"inputTokens": 1000, "cacheReadTokens": 400, "cacheWriteTokens": 100, "outputTokens": 50}
    return {name: count * calls for name, count in (counts | {"reasoningTokens": 20}).items()}


def copilot_event(kind, time, **data):
    return {"type": f"session.{kind}", "id": f"{kind} {time}", "timestamp": time, "data": data}


def copilot_shutdown(time, **calls):
    metrics = {model: {"usage": copilot_usage(n), "requests": {"count": n}} for model, n in calls.items()}
    return copilot_event("shutdown", time, modelMetrics=metrics)


def copilot_session(*records):
    start = copilot_event("start", DAY_1, sessionId="a", context={"cwd": "/shop"})
    write(".copilot/session-state/a/events.jsonl", start, *records)


def otel(trace, time, operation="chat", session="b", **fields):
    counts = {"input_tokens": 1000, "cache_read.input_tokens": 400, "output_tokens": "50"}
    attributes = {f"gen_ai.usage.{name}": count for name, count in counts.items()}
    attributes |= {"gen_ai.response.model": "gpt", "gen_ai.conversation.id": session}
    span = {"type": "span", "name": f"{operation} gpt", "traceId": trace, "spanId": f"{operation} {time}"}
    return span | {"endTime": [millis(time) // 1000, 0], "attributes": attributes} | fields


def otel_log(trace, time, event):
    attributes = otel(trace, time)["attributes"] | {"event.name": event}
    return {"spanContext": {"traceId": trace}, "hrTime": [millis(time) // 1000, 0], "attributes": attributes}


@shape
def copilot_totals_at_shutdown():
    copilot_session(copilot_shutdown(at(9), gpt=3, claude=1))


@shape
def copilot_resumed():
    copilot_session(copilot_shutdown(at(9), gpt=3, claude=1), copilot_shutdown(DAY_2, gpt=5, claude=1))


@shape
def copilot_records_and_totals():
    records = [
        copilot_event("usage_record", at(n), usage={"model": "gpt", **copilot_usage(1)}) for n in (1, 2)
    ]
    copilot_session(*records, copilot_shutdown(at(9), gpt=2))


@shape
def copilot_telemetry():
    inference = "gen_ai.client.inference.operation.details"
    write(
        ".copilot/otel/day/one.jsonl",
        otel("1", at(1)),
        otel("1", at(2)),
        otel_log("1", at(2), inference),
        otel("1", at(3), "invoke_agent"),
        otel_log("2", at(4), inference),
        otel_log("2", at(5), "copilot_chat.agent.turn"),
        otel_log("3", at(6), "copilot_chat.agent.turn"),
        otel("4", DAY_2, "invoke_agent"),
        otel("5", at(7), "execute_tool"),
    )


@shape
def copilot_telemetry_beside_totals():
    copilot_session(copilot_shutdown(at(9), gpt=1))
    write(".copilot/otel/one.jsonl", otel("1", at(1), session="a"), otel("2", DAY_2, session="a"))


# Gemini CLI


def gemini(message_id, time=DAY_1, **tokens):
    counts = {"input": 1000, "cached": 400, "output": 50, "thoughts": 20, "tool": 5, "total": 1075}
    return {
        "type": "gemini",
        "id": message_id,
        "timestamp": time,
        "model": "gemini",
        "tokens": tokens or counts,
    }


@shape
def gemini_lines():
    records = gemini("1", input=1000, output=1), gemini("1"), gemini("2", DAY_2)
    write(".gemini/tmp/shop/chats/session-a.jsonl", {"sessionId": "a", "projectHash": "x"}, *records)


@shape
def gemini_one_document():
    messages = [{"type": "user", "id": "0"}, gemini("1"), gemini("2", DAY_2), gemini("3", None)]
    document = {"sessionId": "a", "projectHash": "x", "startTime": DAY_1, "messages": messages}
    write_json(".gemini/tmp/shop/chats/session-a.json", document)


@shape
def gemini_other_counts():
    write(
        ".gemini/tmp/shop/chats/session-a.jsonl",
        gemini("1", input=100, cached=400, output=50, total=550),
        gemini("2", prompt=100, candidates=7, reasoning_tokens=3),
        gemini("3", total=654),
        gemini("4", input=100, cached=40, output=5),
    )


@shape
def gemini_saved_statistics():
    tokens = {"prompt": 1000, "cached": 400, "candidates": 50, "thoughts": 20, "total": 1070}
    write_json(
        ".gemini/tmp/shop/run.json", {"timestamp": DAY_1, "stats": {"models": {"m": {"tokens": tokens}}}}
    )
    statistics = {"input_tokens": 90, "output_tokens": 9, "cached": 10}
    write(".gemini/tmp/shop/run.jsonl", {"type": "result", "timestamp": DAY_2, "stats": statistics})


# Qwen Code


def qwen(uuid, time=DAY_1, **counts):
    usage = {f"{name}TokenCount": count for name, count in counts.items()}
    return {"type": "assistant", "uuid": uuid, "sessionId": "a", "timestamp": time, "usageMetadata": usage}


@shape
def qwen_counts():
    write(
        ".qwen/projects/shop/chats/a.jsonl",
        qwen("1", prompt=1000, candidates=50, thoughts=20, total=1070),
        qwen("2", at(2), prompt=100, candidates=5, thoughts=2),
        qwen("3", DAY_2, total=321),
        qwen("4", at(4), prompt=100, candidates=50, thoughts=10, cachedContent=5, total=165),
    )


# Pi


def pi(entry_id, time, role="assistant", **usage):
    counts = {"input": 100, "output": 50, "cacheRead": 400, "cacheWrite": 20, "totalTokens": 570}
    message = {"role": role, "model": "m", "usage": usage or counts}
    return {"type": "message", "id": entry_id, "timestamp": time, "message": message}


def pi_start(session, time=DAY_1, **fields):
    return {"type": "session", "id": session, "timestamp": time, "cwd": "/shop", **fields}


@shape
def pi_fork():
    parent = ".pi/agent/sessions/shop/1_a.jsonl"
    write(parent, pi_start("a"), pi("1", at(1)))
    start = pi_start("b", at(5), parentSession=str(place(parent)))
    write(".pi/agent/sessions/shop/2_b.jsonl", start, pi("1", at(1)), pi("2", DAY_2, totalTokens=333))


@shape
def pi_subagents():
    write(".pi/agent/sessions/shop/1_a/run-0/session.jsonl", pi_start("c"), pi("1", at(1)))
    write(".pi/agent/sessions/shop/subagent-artifacts/c.jsonl", pi("9", at(2)))


# OpenCode

OPENCODE = ".local/share/opencode/"


def opencode(time=DAY_1, **tokens):
    counts = {"input": 100, "output": 50, "reasoning": 20, "cache": {"read": 400, "write": 7}, "total": 577}
    message = {"role": "assistant", "providerID": "p", "modelID": "m", "time": {"created": millis(time)}}
    return message | {"tokens": tokens or counts}


def opencode_rows(name, table, *messages, **columns):
    rows = [
        {"id": f"m{n}", "session_id": "a", "time_created": message["time"]["created"], **columns}
        | {"data": json.dumps(message)}
        for n, message in enumerate(messages)
    ]
    write_table(OPENCODE + name, table, *rows)


@shape
def opencode_database():
    write_table(OPENCODE + "opencode.db", "session", {"id": "a", "parent_id": None, "directory": "/shop"})
    opencode_rows("opencode.db", "message", opencode(), opencode(DAY_2, total=123))


@shape
def opencode_channels_database_with_no_sessions():
    opencode_rows("opencode-beta.db", "message", opencode())


@shape
def opencode_files_beside_the_database():
    opencode_rows("opencode.db", "message", opencode())
    for name, message in (("m0", opencode()), ("m7", opencode(DAY_2))):
        write_json(f"{OPENCODE}storage/message/a/{name}.json", message | {"id": name, "sessionID": "a"})


@shape
def opencode_version_2():
    tokens = {"input": 100, "output": 50, "reasoning": 20, "cache": {"read": 400, "write": 7}}
    message = {"model": {"id": "m", "providerID": "p"}, "time": {"created": millis(DAY_1)}, "tokens": tokens}
    opencode_rows("opencode.db", "session_message", message, type="assistant")


@shape
def opencode_reasoning_with_no_total():
    opencode_rows("opencode.db", "message", opencode(input=100, output=50, reasoning=20))


# ZCode


@shape
def zcode_ledger():
    name = ".zcode/cli/db/db.sqlite"
    write_table(name, "session", {"id": "a", "directory": "/shop"})
    row = {"session_id": "a", "model_id": "glm", "status": "completed", "started_at": millis(DAY_1)}
    row |= {"completed_at": millis(DAY_2), "input_tokens": 1000, "output_tokens": 50, "reasoning_tokens": 0}
    row |= {"cache_read_input_tokens": 400, "cache_creation_input_tokens": 100, "computed_total_tokens": 1050}
    write_table(
        name,
        "model_usage",
        row | {"id": "1"},
        row | {"id": "2", "status": "error"},
        row | {"id": "3", "computed_total_tokens": 1100},
    )


# Antigravity


def varint(value):
    low, rest = value & 0x7F, value >> 7
    return bytes([low | 0x80]) + varint(rest) if rest else bytes([low])


def protobuf(*fields):
    """A message from pairs of a field's number and a number or bytes."""
    data = b""
    for number, value in fields:
        if isinstance(value, int):
            data += varint(number << 3) + varint(value)
        else:
            data += varint(number << 3 | 2) + varint(len(value)) + value
    return data


@shape
def antigravity_conversation():
    def usage(*ids):
        return protobuf((2, 1000), (3, 50), (4, 7), (5, 400), (9, 20), (10, 30), *ids)

    def time(text):
        return protobuf((1, millis(text) // 1000))

    name = ".gemini/antigravity-cli/conversations/a.db"
    retries = (28, protobuf((2, usage((11, b"1"))))), (28, protobuf((2, usage((11, b"failed")))))
    steps = [protobuf((1, time(DAY_1)), (9, usage((11, b"1"), (7, b"m"))), *retries), None]
    write_table(name, "steps", *({"idx": n, "metadata": data} for n, data in enumerate(steps)))
    generations = [
        protobuf((4, usage((7, b"m")))),
        protobuf((4, protobuf((2, 5), (9, 6), (10, 7))), (9, protobuf((4, time(DAY_2))))),
    ]
    rows = ({"idx": n, "data": protobuf((1, data))} for n, data in enumerate(generations))
    write_table(name, "gen_metadata", *rows)
