"""State from heartbeats, transcripts and pids, with a real hub and stand-in agents."""

import json
import os
import signal
import stat
import time

import pytest

from sayso.client import blocking
from sayso.storage import journal, paths
from tests.support.fake_agent import line, prompt, reply, tool_result, tool_use
from tests.support.waiting import until


def test_bad_lines_are_skipped_and_the_rest_kept(fake, sayso):
    agent = fake(hooks=False)
    agent.beat()
    sayso.serve()
    whole = line(tool_use("a", "Read", file_path="x"))
    agent.write(
        prompt(),
        b"{broken\n",
        b"\xff\xfe\n",
        b"[1]\n",
        {"type": "novel"},
        {"type": "user", "message": 5},
        whole[:40],
    )
    sayso.wait_session(state="thinking")
    agent.write(whole[40:])
    sayso.wait_session(state="review", activity="Read: x", source="transcript")
    agent.write(tool_result("a", "y" * 6_000_000))
    sayso.wait_session(state="thinking")
    agent.write(b"z" * 20_000_000 + b"\n", line(reply("Fine.")).replace(b"Fine", b"Fi\xffne"))
    sayso.wait_session(state="done")


@pytest.mark.parametrize("upset", ["truncated", "replaced", "deleted", "a folder"])
def test_a_transcript_that_is_upset_is_followed_again(fake, sayso, upset):
    agent = fake(hooks=False)
    agent.beat()
    agent.write(prompt("x" * 500))
    sayso.serve()
    sayso.wait_session(state="thinking")
    if upset == "truncated":
        agent.transcript.write_bytes(b"")
    else:
        agent.transcript.rename(agent.transcript.with_suffix(".old"))
    if upset in ("deleted", "a folder"):
        if upset == "a folder":
            agent.transcript.mkdir()
        agent.beat(name="Still here")
        sayso.wait_session(title="Still here", state="thinking")
        if upset == "a folder":
            agent.transcript.rmdir()
    agent.write(reply("y" * 900))
    sayso.wait_session(state="done")


def test_stale_heartbeats_count_for_nothing(fake, sayso):
    dead, reused, torn, live = (fake(hooks=False) for _ in range(4))
    dead.beat("busy")
    dead.kill()
    reused.beat("busy", startedAt=1e12, updatedAt=1e12, lastHeartbeat=1e12, procStart="1")
    torn.beat("busy")
    (torn.transcript.parents[2] / "sessions" / f"{torn.process.pid}.json").write_text('{"sessionId": "')
    live.beat("busy")
    assert [row["pid"] for row in sayso.json("status")["sessions"]] == [live.process.pid]


@pytest.mark.parametrize("name", ["codebuddy", "workbuddy"])
def test_the_codebuddy_format(fake, sayso, name):
    agent = fake(name, hooks=False)

    def write(kind, **fields):
        agent.write({"type": kind, "timestamp": time.time() * 1000, "cwd": str(agent.cwd), **fields})

    agent.beat()
    sayso.serve()
    sayso.wait_session(agent=name, state="idle")
    write("message", role="user")
    write("reasoning")
    sayso.wait_session(state="thinking")
    write("function_call", callId="1", name="Bash", arguments='{"command": "make"}')
    sayso.wait_session(state="working", activity="Bash: make")
    write("function_call_result", callId="1")
    write("function_call", callId="2", name="AskUserQuestion", arguments="{}")
    sayso.wait_session(state="waiting", blocked=True)
    write("function_call_result", callId="2")
    for output in (5, 20):
        usage = {"messageId": "m", "rawUsage": {"prompt_tokens": 100, "completion_tokens": output}}
        write("message", role="assistant", status="completed", content=[{"text": "好了"}], providerData=usage)
    sayso.wait_session(state="done", activity="好了")
    assert sayso.json("usage")["agents"] == [
        {"agent": name, "input": 100, "cached": 0, "output": 20, "total": 120}
    ]
    agent.beat(lastHeartbeat=(time.time() - 120) * 1000)
    sayso.wait_empty()


def test_workbuddys_folder_is_not_counted_twice(fake, sayso, home):
    fake("workbuddy", hooks=False).beat()
    os.environ["CODEBUDDY_CONFIG_DIR"] = str(home / ".workbuddy")
    assert [row["agent"] for row in sayso.json("status")["sessions"]] == ["workbuddy"]


def test_a_restart_keeps_what_only_hooks_knew(fake, sayso):
    asking, seen, gone = fake(project="asking"), fake(project="seen"), fake(project="gone")
    asking.env["TMUX_PANE"] = "%7"
    sayso.serve()
    for agent in (asking, seen, gone):
        agent.tell("Stop", last_assistant_message="Which one?")
    until(lambda: len(sayso.sessions()) == 3)
    blocking.call("seen", agent="claude", session_id=seen.session_id)
    sayso.stop(signal.SIGKILL)
    gone.kill()
    with paths.journal().open("ab") as file:
        file.write(b'{"v": 1, "agent": "cla')
    sayso.serve()
    rows = {row["project"]: (row["state"], row["pane"], row["new_reply"]) for row in sayso.sessions()}
    assert rows == {"asking": ("waiting", "%7", False), "seen": ("idle", None, False)}

    asking.tell("StopFailure")
    until(lambda: sayso.sessions()[0]["state"] == "failed")
    sayso.stop()
    assert sayso.json("status")["state"] == "failed"
    assert stat.S_IMODE(paths.journal().stat().st_mode) == 0o600


def test_the_journal_is_bounded_and_keeps_quiet_sessions(fake, sayso):
    quiet, busy = fake(project="quiet"), fake(project="busy")
    sayso.serve()
    quiet.tell("StopFailure")
    header = f"agent=claude\0event=UserPromptSubmit\0env.CLAUDE_PID={busy.process.pid}".encode()
    payload = json.dumps({"session_id": busy.session_id, "cwd": "/" + "x" * 900}).encode()
    for _ in range(1500):
        with blocking.connect() as connection:
            connection.sendall(b"sayso/1 hook %d %d\n%s%s" % (len(header), len(payload), header, payload))
            connection.recv(1)
    sayso.stop()
    assert paths.journal().stat().st_size <= journal.LIMIT
    assert sorted(row["state"] for row in sayso.json("status")["sessions"]) == ["failed", "thinking"]
