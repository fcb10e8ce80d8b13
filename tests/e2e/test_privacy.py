"""Content stays in memory: no file that Sayso writes holds it, and no crash report."""

import contextlib
import json
import sys
from pathlib import Path

from sayso.agents import AGENTS
from sayso.client import blocking
from sayso.protocol.commands import GetConversation, GetTask
from tests.support.fake_agent import prompt, reply, tool_use

MARKER = "zebra_marker"
SAMPLES = Path(__file__).parents[1] / "samples"
STRUCTURE = {
    "hook_event_name",
    "tool_name",
    "permission_mode",
    "notification_type",
    "agent_id",
    "tool_use_id",
}


def marked(value):
    if isinstance(value, dict):
        return {key: marked(item) for key, item in value.items()}
    if isinstance(value, list):
        return [marked(item) for item in value]
    return f"{MARKER} {value}" if isinstance(value, str) else value


def test_no_content_reaches_a_file(fake, sayso, home):
    agents = [fake("claude"), fake("codex")]
    sayso.serve()
    for agent in agents:
        agent.env["ANTHROPIC_API_KEY"] = MARKER
        agent.write(prompt(MARKER), tool_use("1", command=MARKER), reply(MARKER))
        for text in (SAMPLES / agent.name / "hooks.jsonl").read_text().splitlines():
            sample = json.loads(text)
            event = sample["hook_event_name"]
            fields = {key: value if key in STRUCTURE else marked(value) for key, value in sample.items()}
            for key in ("session_id", "cwd", "transcript_path"):
                del fields[key]
            hook = agent.fire(event, **fields)
            while hook.waiting:
                for request in sayso.requests():
                    blocking.call("deny", id=request["id"], reason=MARKER)
    said = sayso.stop()
    theirs = [AGENTS[agent.name].folder() / "projects" for agent in agents]
    written = [p for p in home.rglob("*") if p.is_file() and not any(map(p.is_relative_to, theirs))]
    assert any(path.name == "journal.jsonl" and b"Bash" in path.read_bytes() for path in written)
    assert [path for path in written if MARKER.encode() in path.read_bytes()] == []
    assert MARKER not in said


def test_a_conversation_and_a_title_made_from_it_stay_in_memory(fake, sayso, home):
    agent = fake()
    sayso.serve()
    session = {"agent": agent.name, "session_id": agent.session_id}
    with contextlib.closing(blocking.messages({"op": "trace"})) as trace:
        next(trace)
        todos = [{"content": MARKER, "status": "in_progress"}]
        agent.write(prompt(MARKER), tool_use("1", "TodoWrite", todos=todos))
        agent.tell("UserPromptSubmit", prompt=MARKER)
        sayso.wait_session(title=MARKER)
        assert blocking.send(GetTask(**session)).todo == MARKER
        assert blocking.send(GetConversation(**session)).entries[0].text == MARKER
        assert MARKER not in json.dumps(blocking.call("peer_sessions"))
        agent.tell("Stop")
        traced = ""
        while "replied" not in traced:
            traced += json.dumps(next(trace))
    assert MARKER not in traced + sayso.stop()
    written = [path for path in home.rglob("*") if path.is_file() and path != agent.transcript]
    assert any(path.name == "journal.jsonl" and b"prompted" in path.read_bytes() for path in written)
    assert [path for path in written if MARKER.encode() in path.read_bytes()] == []


def test_a_crash_report_holds_no_content_and_releases_the_request(fake, tmux, home):
    agent = fake()
    (home / "crashing.py").write_text(
        "from sayso.cli import main\nfrom sayso.ui.render import blocks\n"
        "def render(shown, *_):\n    raise KeyError(shown)\n"
        "blocks.render = render\nmain()\n"
    )
    pane = tmux.open([sys.executable, home / "crashing.py"], size=(200, 150))
    pane.wait_for("No agents", timeout=30)
    assert agent.ask(MARKER).output() is None
    assert pane.wait_exit() == 1
    report = tmux.run("capture-pane", "-pS", "-", "-t", pane.id)
    assert "Sayso crashed" in report
    assert "KeyError" in report
    assert MARKER not in report
