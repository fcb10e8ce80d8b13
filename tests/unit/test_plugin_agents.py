"""OpenCode's and Pi's requests and stored sessions, and how sessions are matched with processes."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import pytest

from sayso.agents.base import HookCall
from sayso.agents.kit.session_matching import Claims, GuessingFinder, StoredSession
from sayso.agents.opencode import OpenCode
from sayso.agents.pi import Pi
from sayso.core.actions import Edit, FileChange, Replacement, Shell
from sayso.core.events import Event, Facts, Kind, Process
from sayso.core.usage import Tokens
from sayso.hub.requests import risk_assessment
from sayso.system import process_scan, processes
from sayso.usage.scanner import Scanner

SAMPLES = Path(__file__).parents[1] / "samples"


def sample(name):
    return json.loads((SAMPLES / name).read_text())


def opencode_event(name):
    return sample(f"opencode/{name}.json")["properties"]


def decode_ask(agent, **payload):
    hook = HookCall(agent.name, "request", asks=True, pid=0, at=1.0, env={})
    _, ask = agent.decode(hook, {"session_id": "s1", "cwd": "/home/user/project", **payload})
    return ask


def test_a_command_runs_in_its_own_folder_and_its_grant_is_spelled_out():
    call = {"id": "p1", "tool": "bash", "input": {"command": "touch made.txt && echo ran", "workdir": "sub"}}
    ask = decode_ask(OpenCode(), permission=opencode_event("permission.asked-bash"), call=call)
    assert ask.action == Shell("touch made.txt && echo ran", "", {"workdir": "sub"})
    assert ask.cwd == "/home/user/project/sub"
    assert ask.forced is False
    assert ask.grant.effects == ("Allow bash(touch *), bash(echo *) until OpenCode restarts.",)


def test_an_edit_comes_with_its_diff_and_a_patch_with_all_its_files():
    permission = opencode_event("permission.asked-edit")
    ask = decode_ask(OpenCode(), permission=permission)
    assert ask.action == Edit(
        (FileChange("/home/user/project/notes.txt", diff="@@ -1,1 +1,1 @@\n-beta\n+alpha\n"),)
    )
    assert ask.grant.effects == ("Allow every use of edit until OpenCode restarts.",)

    files = [
        {"filePath": "/a", "patch": "-x", "type": "delete"},
        {"filePath": "/b", "patch": "+y", "movePath": "/c"},
    ]
    ask = decode_ask(OpenCode(), permission=permission | {"metadata": {"filepath": "a, b", "files": files}})
    assert ask.action.changes == (
        FileChange("/a", deletes=True),
        FileChange("/b", diff="+y", moves_to="/c"),
    )


def test_leaving_the_project_shows_the_command_and_no_rule_allows_it():
    call = {"id": "p1", "tool": "bash", "input": {"command": "rm -rf /home/user/outside"}}
    ask = decode_ask(OpenCode(), permission=opencode_event("permission.asked-external_directory"), call=call)
    assert ask.action == Shell(
        "rm -rf /home/user/outside", "", {"outside the project": "/home/user/outside/*"}
    )
    assert ask.forced
    assert risk_assessment.risks_of(ask, "/home/user/project")


def test_questions_keep_their_kinds():
    ask = decode_ask(OpenCode(), question=opencode_event("question.asked"))
    assert [(question.header, question.multiple) for question in ask.action.questions] == [
        ("Database", False),
        ("Extras", True),
    ]


def test_pis_edit_becomes_replacements():
    call = {"id": "r1", "tool": "edit", "input": sample("pi/tool_call-edit.json")["input"]}
    change = FileChange("notes.txt", replacements=(Replacement("alpha", "beta"),))
    assert decode_ask(Pi(), call=call).action == Edit((change,))


@pytest.fixture
def database():
    path = OpenCode().database()
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
        for table, rows in sample("opencode/session-rows.json").items():
            connection.execute(f"CREATE TABLE {table} ({', '.join(rows[0])})")
            placeholders = ", ".join(f":{name}" for name in rows[0])
            connection.executemany(f"INSERT INTO {table} VALUES ({placeholders})", rows)
        yield connection


def copy_session(database, new_id, *, parent, data_sql="data"):
    """Copy the sample's messages to a new session. `data_sql` gives each copy's data."""
    database.execute("INSERT INTO session (id, parent_id, directory) VALUES (?, ?, '/x')", (new_id, parent))
    copies = f"SELECT id || ?1, ?1, 0, 0, {data_sql} FROM message WHERE session_id LIKE 'ses_%'"
    database.execute(f"INSERT INTO message {copies}", (new_id,))


def test_opencodes_tokens_count_subagents_but_not_forks_or_damaged_rows(database):
    (main,) = database.execute("SELECT id FROM session").fetchone()
    copy_session(database, "fork", parent=None)
    copy_session(database, "child", parent=main, data_sql="replace(data, '179818688', '179818689')")
    copy_session(database, "damaged", parent=main, data_sql="substr(data, 1, 150)")
    assert Scanner().scan(lambda *_: None).agents == {"opencode": Tokens(480, 0, 48)}
    assert [len(list(OpenCode().stored_spends(name))) for name in (main, "child", "none")] == [4, 2, 0]


def test_reading_a_closed_database_leaves_no_trace(database):
    database.close()
    path = OpenCode().database()
    before = path.read_bytes()
    (stored,) = OpenCode().finder().stored("/home/user/project", 0)
    assert stored.facts.title == "Sample title"
    assert stored.facts.model == "mock-1"
    assert stored.events[-1].text == "All done."
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == before


@pytest.mark.parametrize("content", [None, b"", b"no database" * 100])
def test_a_database_that_cannot_be_read_has_no_tokens(content):
    path = OpenCode().database()
    if content is not None:
        path.parent.mkdir(parents=True)
        path.write_bytes(content)
    assert list(OpenCode().stored_spends()) == []
    assert path.exists() == (content is not None)


def test_pis_transcript_shows_the_turn_and_a_fork_adds_only_its_own_tokens():
    text = (SAMPLES / "pi/session.jsonl").read_text()
    items = [item for line in text.splitlines() for item in Pi().read_record(json.loads(line))]
    kinds = [item.kind for item in items if isinstance(item, Event)]
    assert kinds == [Kind.TURN_STARTED, Kind.CALL_MADE, Kind.CALL_ENDED, Kind.REPLIED]

    folder = Pi().folder() / "sessions" / "--home-user-project--"
    folder.mkdir(parents=True)
    (folder / "a.jsonl").write_text(text)
    cache_warming = {
        "type": "usage",
        "id": "w",
        "timestamp": "2026-12-25T09:00:00Z",
        "usage": {"cacheRead": 500},
    }
    (folder / "fork.jsonl").write_text(f"{text}{json.dumps(cache_warming)}\n")
    assert Scanner().scan(lambda *_: None).projects == {"/home/user/project": Tokens(240, 500, 24)}


OLD = Process(pid=10, started=100.0)
NEW = Process(pid=11, started=200.0)


class Times(NamedTuple):
    created: float
    updated: float


class FakeFinder(GuessingFinder):
    """A finder for one folder, whose processes and sessions a test sets."""

    programs = ("agent",)

    def __init__(self):
        self.claims = Claims()
        self.running = []
        self.sessions = {}  # Times, by session id
        super().__init__("agent", self.claims)

    def stamp(self, folder):
        return dict(self.sessions)

    def stored(self, folder, since):
        return [
            StoredSession(session_id, times.created, times.updated, Facts())
            for session_id, times in self.sessions.items()
            if times.updated >= since
        ]

    def matches(self):
        return {found.report.facts.process: found.report.key.id for found in self.find()}


@pytest.fixture
def finder(monkeypatch):
    fake = FakeFinder()
    monkeypatch.setattr(process_scan, "running", lambda _: fake.running)
    monkeypatch.setattr(processes, "is_alive", lambda process: process in fake.running)
    monkeypatch.setattr(processes, "folder", lambda _: "/shop")
    return fake


def test_two_processes_in_one_folder_keep_their_own_sessions(finder):
    finder.running = [OLD, NEW]
    finder.sessions = {"history": Times(1, 50), "first": Times(110, 300)}
    assert finder.matches() == {OLD: "first"}
    finder.sessions["second"] = Times(210, 220)
    assert finder.matches() == {OLD: "first", NEW: "second"}


def test_a_resumed_session_reopens_its_row(finder):
    finder.running = [OLD]
    finder.sessions = {"first": Times(110, 120)}
    assert finder.find()[0].report.at == 0
    finder.sessions["second"] = Times(130, 140)
    assert finder.matches() == {OLD: "second"}
    finder.sessions["first"] = Times(110, 150)
    (resumed,) = finder.find()
    assert resumed.report.at > 0
    assert finder.find() == [resumed]


def test_guessing_stops_once_a_plugin_names_the_session(finder):
    finder.running = [OLD]
    finder.sessions = {"first": Times(110, 120)}
    before = finder.find()
    finder.claims.note("first", OLD)
    finder.sessions["second"] = Times(130, 140)
    assert finder.find() == before


def test_the_session_of_a_finished_run_is_not_given_to_another_process(finder):
    finder.running = [OLD]
    finder.sessions = {"run": Times(210, 220)}
    finder.claims.note("run", NEW)
    assert finder.matches() == {}
