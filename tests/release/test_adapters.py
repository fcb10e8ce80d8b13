"""Adapters that were written for the first release, added as its manual says, still work."""

import contextlib
import json
import re
import shutil
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.release import hub_socket
from tests.release.installs import Install, OtherSayso, environment
from tests.release.recorded_home import agents_files
from tests.support.fake_agent import Hook
from tests.support.waiting import until

_RICH = ("dialect", "grouped", "flat", "plugged", "served", "logged")
_ROWS = {"acme": "acme.Acme"} | {name: f"rich.{name.title()}" for name in _RICH}


def _add_adapters(folder):
    agents = folder / "sayso/agents"
    for file in (Path(__file__).parent / "adapters").glob("*.py"):
        shutil.copy(file, agents)
    (folder / "sayso_hooks/plugins/plugged.js").write_text("export default () => followSession;\n")
    table = agents / "__init__.py"
    first_row = '"claude": "claude.Claude",'
    rows = "".join(f'"{name}": "{adapter}", ' for name, adapter in _ROWS.items())
    assert first_row in table.read_text()
    table.write_text(table.read_text().replace(first_row, rows + first_row))


@pytest.fixture
def install(home):
    """A copy of today's code with the adapters added."""
    folder = home / "tmp/packages"
    for package in ("sayso", "sayso_hooks"):
        shutil.copytree(Path(find_spec(package).origin).parent, folder / package)
    _add_adapters(folder)
    return Install(folder)


@pytest.fixture
def extended(install, home):
    with contextlib.closing(OtherSayso(install)) as driver, environment(DIALECT_HOME=home / "moved"):
        yield driver


def _run_entry(file, event, payload):
    """Run the command that a settings file has for an event."""
    [quoted] = re.findall(rf'"/bin/sh \S+ \w+ {event} .*"', file.read_text())
    return Hook(json.loads(quoted), json.dumps(payload).encode(), {})


def _wait_for(part, **expected):
    """The first of the board's sessions, requests or notices that has these values."""

    def rows():
        return hub_socket.call("status")[part]

    return until(
        lambda: next((row for row in rows() if expected.items() <= row.items()), None), describe=rows
    )


def _check_the_manuals_adapter(home):
    file = home / ".acme/settings.json"
    session = {"session_id": "acme-session", "cwd": str(home)}
    assert _run_entry(file, "UserPromptSubmit", session).output() is None
    _wait_for("sessions", agent="acme", state="thinking")
    hook = _run_entry(
        file, "PermissionRequest", {**session, "tool_name": "Bash", "tool_input": {"command": "ls"}}
    )
    hub_socket.call("deny", id=_wait_for("requests", agent="acme")["id"], reason="Not now.")
    assert hook.decision() == {"behavior": "deny", "message": "Not now."}


def _check_the_dialects_attributes(home):
    file = home / "moved/config.json"
    settings = json.loads(file.read_text())["automation"]
    assert settings["enabled"] is True
    assert settings["hooks"]["Stop"][0]["hooks"][0]["timeoutMs"] == 10_000
    assert _run_entry(file, "Stop", {"thread": "one"}).output() == {}

    def allow(asked, **answer):
        hook = _run_entry(file, "PermissionRequest", {"thread": "one", **asked})
        hub_socket.call("allow", id=_wait_for("requests", agent="dialect", prompt="racing")["id"], **answer)
        return hook.output()["verdict"]["hookSpecificOutput"]["decision"]

    shell = {"tool_name": "run", "tool_input": {"command": "make"}}
    assert allow(shell, command="make all")["updatedInput"] == {"command": "make all"}
    grants = [{"type": "setMode", "mode": "acceptEdits", "destination": "session"}]
    assert allow({**shell, "permission_suggestions": grants}, grant=True)["updatedPermissions"] == grants
    questions = [{"question": "Size?", "options": [{"label": "Small"}, {"label": "Large"}]}]
    answered = allow({"tool_name": "inquire", "tool_input": {"questions": questions}}, answers=[["Large"]])
    assert answered["updatedInput"]["answers"] == {"Size?": "Large"}


def _check_other_hook_files(home):
    for name in ("grouped", "flat"):
        assert _run_entry(home / f".{name}/settings.json", "begin", {"thread": "one"}).output() is None
        _wait_for("sessions", agent=name, state="thinking")
    assert json.loads((home / ".flat/settings.json").read_text())["version"] == 1


def _check_the_plugin(home, pid):
    assert "function followSession" in (home / ".plugged/plugins/sayso.js").read_text()
    call = {"id": "call-1", "tool": "run", "input": {"line": "make plugged"}}
    fields = {"agent": "plugged", "event": "request", "role": "ask", "pid": pid}
    with contextlib.closing(hub_socket.open_hook(fields, {"session_id": "one", "call": call})) as hook:
        hub_socket.call("deny", id=_wait_for("requests", summary="make plugged", prompt="gate")["id"])
        assert hook.read_outcome() == {"reply": {"block": True}}


def _check_the_channel(home):
    _wait_for("sessions", agent="served", source="heartbeat", state="thinking")
    (home / ".served/ask").touch()
    hub_socket.call("allow", id=_wait_for("requests", summary="make served")["id"])
    _wait_for("notices", text="Served in approve mode: allowed is True")
    (home / ".served/ask").unlink()


def _check_transcripts_and_tokens(extended, home):
    transcript = home / ".logged/one.jsonl"
    record = {"time": datetime.now(UTC).isoformat(), "title": "Logged work", "usage": [10, 20, 30]}
    transcript.write_text(json.dumps(record) + "\n")
    _wait_for("sessions", agent="logged", title="Logged work", state="thinking")
    totals = {row["agent"]: row["total"] for row in extended.json("usage")["agents"]}
    assert totals == {"logged": 60, "grouped": 6, "flat": 6}


def test_they_install_work_and_uninstall(extended, fake, home):
    extended.run("hooks", "enable", *_ROWS)
    extended.run("hooks", "enable", "plugged", "--mode", "gate")
    rows = {row["agent"]: row for row in extended.json("hooks", "list")["agents"]}
    assert {rows[name]["health"] for name in _ROWS} == {"installed"}
    assert (rows["acme"]["tested_with"], rows["dialect"]["tested_with"]) == (None, "1.0")

    extended.serve()
    _check_the_manuals_adapter(home)
    _check_the_dialects_attributes(home)
    _check_other_hook_files(home)
    _check_the_plugin(home, fake(hooks=False).process.pid)
    _check_the_channel(home)
    _check_transcripts_and_tokens(extended, home)

    extended.run("uninstall")
    assert list(agents_files(home)) == [".logged/one.jsonl"]
