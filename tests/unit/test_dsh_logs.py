"""DeepSeek Harness's session logs and requests."""

import json
import sys
from pathlib import Path

import pytest

from sayso.agents import AGENTS
from sayso.agents.base import HookCall
from sayso.agents.dsh.logs import Log
from sayso.core.actions import Dialog, Edit, FileChange, Replacement, Shell
from sayso.core.events import Kind
from sayso.core.request import Decision
from sayso.core.usage import Tokens, add
from sayso.usage.scanner import Scanner

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DSH = AGENTS["dsh"]
SAMPLE = (Path(__file__).parents[1] / "samples" / "dsh" / "session.jsonl").read_text()
HEADER, *RECORDS = map(json.loads, SAMPLE.splitlines())


def frame(*records):
    return zstd.compress(b"".join(json.dumps(record).encode() + b"\n" for record in records))


def write(session_id, data, name="session.jsonl.zstd", **header):
    path = DSH.folder() / "sessions" / "--shop--" / session_id / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(frame({**HEADER, "id": session_id, **header}) + data)
    return path


def spent(message_id, count):
    data = {"message": {"id": message_id}, "usage": {"outputTokens": count}}
    return frame({"type": "assistant/message", "data": data})


def decode(event, **payload):
    hook = HookCall("dsh", event, event in ("approval", "question"), 0, 1.0, {})
    return DSH.decode(hook, {"session_id": "s", "cwd": "/srv/shop", "id": "r", **payload})


def test_a_frame_is_read_once_and_only_when_whole():
    last = frame({"type": "turn/end", "data": {"text": str(list(range(50_000)))}})
    path = write("s", frame({"type": "turn/start"}) + last[:-5])
    log = Log(str(path))
    assert [record["type"] for record in log.news()] == ["session", "turn/start"]
    with path.open("ab") as file:
        file.write(last[-5:] + b"no frame at all")
    assert [record["type"] for record in log.news()] == ["turn/end"]
    assert list(log.news()) == []


def test_tokens_count_once_across_forks_and_formats_and_subagents_belong_to_their_session():
    recorded = b"".join(map(frame, RECORDS))
    write("s", spent("outdated", 5000))
    write("s", recorded, "session.v2.jsonl.zstd")
    write("fork", recorded + spent("own", 100), parentSession="s")
    write("child", spent("a", 1), parentSession="s", origin="subagent")
    write("grandchild", spent("b", 2), parentSession="child", origin="subagent")
    write("broken", b"").write_bytes(b"junk")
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
    given = {"command": "rm -r data", "workdir": "/var", "justification": "Tidy up"}
    _, ask = decode("approval", tool="bash", arguments=json.dumps(given))
    assert (ask.cwd, ask.action) == ("/var", Shell("rm -r data", "Tidy up", {"workdir": "/var"}))


def test_the_second_editor_gets_a_diff():
    given = {"command": "str_replace", "path": "/srv/a.py", "old_str": "1", "new_str": "2"}
    _, ask = decode("approval", tool="str_replace_editor", arguments=given)
    assert ask.action == Edit((FileChange("/srv/a.py", replacements=(Replacement("1", "2"),)),))


def test_what_a_card_cannot_show_in_full_is_left_to_the_browser():
    assert decode("approval", tool="bash", reason="escalate")[1].action == Dialog()
    assert (
        decode("question", questions=[{"id": "q", "question": "Sure?", "detail": "…"}])[1].action == Dialog()
    )


def test_a_declined_question_tells_the_model_why():
    _, ask = decode("question", questions=[{"id": "q", "question": "Which?"}])
    answer = json.loads(DSH.encode(ask, Decision(allow=False, reason="Ask later")))
    assert answer == {"answers": [{"id": "q", "selected": [], "custom": "Ask later"}]}
