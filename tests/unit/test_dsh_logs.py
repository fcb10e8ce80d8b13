"""DeepSeek Harness's session logs and requests."""

import json
import sys
from pathlib import Path

import pytest

from sayso.agents import AGENTS
from sayso.agents.base import HookCall
from sayso.agents.dsh.logs import SessionLog
from sayso.core.actions import Dialog, Edit, FileChange, Replacement, Shell
from sayso.core.events import Kind
from sayso.core.request import Decision
from sayso.core.usage import Tokens
from sayso.usage.scanner import Scanner
from sayso.usage.summary import add

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DSH = AGENTS["dsh"]
SAMPLE = (Path(__file__).parents[1] / "samples" / "dsh" / "session.jsonl").read_text()
HEADER, *RECORDS = map(json.loads, SAMPLE.splitlines())


def frame(*records):
    return zstd.compress(b"".join(json.dumps(record).encode() + b"\n" for record in records))


def write_log(session_id, data, name="session.jsonl.zstd", **header):
    path = DSH.folder() / "sessions" / "--shop--" / session_id / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(frame({**HEADER, "id": session_id, **header}) + data)
    return path


def usage_frame(message_id, output_tokens):
    data = {"message": {"id": message_id}, "usage": {"outputTokens": output_tokens}}
    return frame({"type": "assistant/message", "data": data})


def decode(event, **payload):
    hook = HookCall("dsh", event, asks=event in ("approval", "question"), pid=0, at=1.0, env={})
    return DSH.decode(hook, {"session_id": "s", "cwd": "/srv/shop", "id": "r", **payload})


def test_a_frame_is_read_once_and_only_when_whole():
    last = frame({"type": "turn/end", "data": {"text": str(list(range(50_000)))}})
    path = write_log("s", frame({"type": "turn/start"}) + last[:-5])
    log = SessionLog(str(path))
    assert [record["type"] for record in log.new_records()] == ["session", "turn/start"]
    with path.open("ab") as file:
        file.write(last[-5:] + b"no frame at all")
    assert [record["type"] for record in log.new_records()] == ["turn/end"]
    assert list(log.new_records()) == []


def test_tokens_count_once_across_forks_and_formats_and_subagents_belong_to_their_session():
    recorded = b"".join(map(frame, RECORDS))
    write_log("s", usage_frame("outdated", 5000))
    write_log("s", recorded, "session.v2.jsonl.zstd")
    write_log("fork", recorded + usage_frame("own", 100), parentSession="s")
    write_log("child", usage_frame("a", 1), parentSession="s", origin="subagent")
    write_log("grandchild", usage_frame("b", 2), parentSession="child", origin="subagent")
    write_log("broken", b"").write_bytes(b"junk")
    assert add(spend.tokens for spend in DSH.stored_spends("s")) == Tokens(240, 0, 27)
    assert Scanner().scan(lambda *_: None).projects == {"/home/user/project": Tokens(240, 0, 127)}


@pytest.mark.parametrize(
    ("reason", "kind"),
    [("completed", Kind.REPLIED), ("interrupted", Kind.INTERRUPTED), ("max-tokens", Kind.FAILED)],
)
def test_how_a_turn_ends(reason, kind):
    report, _ = decode("record", record={"type": "turn/end", "data": {"reason": {"kind": reason}}})
    assert [event.kind for event in report.events] == [kind]


def test_a_command_is_judged_in_the_folder_that_it_would_run_in():
    tool_input = {"command": "rm -r data", "workdir": "/var", "justification": "Tidy up"}
    _, ask = decode("approval", tool="bash", arguments=json.dumps(tool_input))
    assert ask.cwd == "/var"
    assert ask.action == Shell("rm -r data", "Tidy up", {"workdir": "/var"})


def test_a_call_of_str_replace_editor_gets_a_diff():
    tool_input = {"command": "str_replace", "path": "/srv/a.py", "old_str": "1", "new_str": "2"}
    _, ask = decode("approval", tool="str_replace_editor", arguments=tool_input)
    assert ask.action == Edit((FileChange("/srv/a.py", replacements=(Replacement("1", "2"),)),))


def test_what_a_card_cannot_show_in_full_is_left_to_the_browser():
    _, without_input = decode("approval", tool="bash", reason="escalate")
    assert without_input.action == Dialog()
    _, with_detail = decode("question", questions=[{"id": "q", "question": "Sure?", "detail": "…"}])
    assert with_detail.action == Dialog()


def test_a_declined_question_tells_the_model_why():
    _, ask = decode("question", questions=[{"id": "q", "question": "Which?"}])
    answer = json.loads(DSH.encode(ask, Decision(allow=False, reason="Ask later")))
    assert answer == {"answers": [{"id": "q", "selected": [], "custom": "Ask later"}]}
