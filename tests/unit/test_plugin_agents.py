"""OpenCode's and Pi's requests and stored sessions, and how sessions are paired with processes."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from sayso.agents.base import HookCall
from sayso.agents.kit import session_matching
from sayso.agents.kit.session_matching import Claims, GuessingFinder, Stored
from sayso.agents.opencode import OpenCode
from sayso.agents.pi import Pi
from sayso.core.actions import Edit, FileChange, Replacement, Shell
from sayso.core.events import Event, Facts, Kind, Process
from sayso.core.usage import Tokens
from sayso.hub.requests import risk_assessment
from sayso.usage.scanner import Scanner

SAMPLES = Path(__file__).parents[1] / "samples"


def sample(name):
    return json.loads((SAMPLES / name).read_text())


def asked(name, **changes):
    return sample(f"opencode/{name}.json")["properties"] | changes


def request(agent, **payload):
    hook = HookCall(agent.name, "request", True, 0, 1.0, {})
    return agent.decode(hook, {"session_id": "s1", "cwd": "/home/user/project", **payload})[1]


def test_a_command_runs_in_its_own_folder_and_its_grant_is_spelled_out():
    call = {"id": "p1", "tool": "bash", "input": {"command": "touch made.txt && echo ran", "workdir": "sub"}}
    ask = request(OpenCode(), permission=asked("permission.asked-bash"), call=call)
    assert ask.action == Shell("touch made.txt && echo ran", "", {"workdir": "sub"})
    assert (ask.cwd, ask.forced) == ("/home/user/project/sub", False)
    assert ask.grant.effects == ("Allow bash(touch *), bash(echo *) until OpenCode restarts.",)


def test_an_edit_comes_with_its_diff_and_a_patch_with_all_its_files():
    permission = asked("permission.asked-edit")
    ask = request(OpenCode(), permission=permission)
    assert ask.action == Edit(
        (FileChange("/home/user/project/notes.txt", diff="@@ -1,1 +1,1 @@\n-beta\n+alpha\n"),)
    )
    assert ask.grant.effects == ("Allow every use of edit until OpenCode restarts.",)

    files = [
        {"filePath": "/a", "patch": "-x", "type": "delete"},
        {"filePath": "/b", "patch": "+y", "movePath": "/c"},
    ]
    ask = request(OpenCode(), permission=permission | {"metadata": {"filepath": "a, b", "files": files}})
    assert ask.action.changes == (
        FileChange("/a", deletes=True),
        FileChange("/b", diff="+y", moves_to="/c"),
    )


def test_leaving_the_project_shows_the_command_and_no_rule_allows_it():
    call = {"id": "p1", "tool": "bash", "input": {"command": "rm -rf /home/user/outside"}}
    ask = request(OpenCode(), permission=asked("permission.asked-external_directory"), call=call)
    assert ask.action == Shell(
        "rm -rf /home/user/outside", "", {"outside the project": "/home/user/outside/*"}
    )
    assert ask.forced
    assert risk_assessment.risks_of(ask, "/home/user/project")


def test_questions_keep_their_kinds():
    ask = request(OpenCode(), question=asked("question.asked"))
    assert [(each.header, each.multiple) for each in ask.action.questions] == [
        ("Database", False),
        ("Extras", True),
    ]


def test_an_edit_of_pis_becomes_replacements():
    call = {"id": "r1", "tool": "edit", "input": sample("pi/tool_call-edit.json")["input"]}
    change = FileChange("notes.txt", replacements=(Replacement("alpha", "beta"),))
    assert request(Pi(), call=call).action == Edit((change,))


@pytest.fixture
def database():
    path = OpenCode().database()
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
        for table, rows in sample("opencode/session-rows.json").items():
            connection.execute(f"CREATE TABLE {table} ({', '.join(rows[0])})")
            marks = ", ".join(f":{name}" for name in rows[0])
            connection.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)
        yield connection


def copy_session(database, new, parent, change="data"):
    database.execute("INSERT INTO session (id, parent_id, directory) VALUES (?, ?, '/x')", (new, parent))
    copy = f"SELECT id || ?1, ?1, 0, 0, {change} FROM message WHERE session_id LIKE 'ses_%'"
    database.execute(f"INSERT INTO message {copy}", (new,))


def test_opencodes_tokens_count_subagents_but_not_forks_or_damaged_rows(database):
    (main,) = database.execute("SELECT id FROM session").fetchone()
    copy_session(database, "fork", None)
    copy_session(database, "child", main, "replace(data, '179818688', '179818689')")
    copy_session(database, "damaged", main, "substr(data, 1, 150)")
    assert Scanner().scan(lambda *_: None).agents == {"opencode": Tokens(480, 0, 48)}
    assert [len(list(OpenCode().stored_spends(name))) for name in (main, "child", "none")] == [4, 2, 0]


def test_reading_a_closed_database_leaves_no_trace(database):
    database.close()
    path = OpenCode().database()
    before = path.read_bytes()
    (stored,) = OpenCode().finder().stored("/home/user/project", 0)
    assert (stored.facts.title, stored.facts.model, stored.events[-1].text) == (
        "Sample title",
        "mock-1",
        "All done.",
    )
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)


@pytest.mark.parametrize("content", [None, b"", b"no database" * 100])
def test_a_database_that_cannot_be_read_has_no_tokens(content):
    path = OpenCode().database()
    if content is not None:
        path.parent.mkdir(parents=True)
        path.write_bytes(content)
    assert list(OpenCode().stored_spends()) == []
    assert path.exists() == (content is not None)


def test_pis_file_tells_the_turn_and_a_fork_adds_only_its_own_tokens():
    text = (SAMPLES / "pi/session.jsonl").read_text()
    read = [item for line in text.splitlines() for item in Pi().read_record(json.loads(line))]
    kinds = [item.kind for item in read if isinstance(item, Event)]
    assert kinds == [Kind.TURN_STARTED, Kind.CALL_MADE, Kind.CALL_ENDED, Kind.REPLIED]

    folder = Pi().folder() / "sessions" / "--home-user-project--"
    folder.mkdir(parents=True)
    (folder / "a.jsonl").write_text(text)
    warming = {"type": "usage", "id": "w", "timestamp": "2026-12-25T09:00:00Z", "usage": {"cacheRead": 500}}
    (folder / "fork.jsonl").write_text(f"{text}{json.dumps(warming)}\n")
    assert Scanner().scan(lambda *_: None).projects == {"/home/user/project": Tokens(240, 500, 24)}


OLD, NEW = Process(10, 100.0), Process(11, 200.0)


class Folder(GuessingFinder):
    """One folder, with processes and sessions that a test sets."""

    programs = ("agent",)

    def __init__(self):
        self.claims, self.running, self.sessions = Claims(), [], {}
        super().__init__("agent", self.claims)

    def stamp(self, folder):
        return dict(self.sessions)

    def stored(self, folder, since):
        return [Stored(name, *times, Facts()) for name, times in self.sessions.items() if times[1] >= since]

    def pairs(self):
        return {each.report.facts.process: each.report.key.id for each in self.find()}


@pytest.fixture
def folder(monkeypatch):
    made = Folder()
    monkeypatch.setattr(session_matching.process_scan, "running", lambda _: made.running)
    monkeypatch.setattr(session_matching.processes, "is_alive", lambda process: process in made.running)
    monkeypatch.setattr(session_matching.processes, "folder", lambda _: "/shop")
    return made


def test_two_processes_in_one_folder_keep_their_own_sessions(folder):
    folder.running, folder.sessions = [OLD, NEW], {"history": (1, 50), "first": (110, 300)}
    assert folder.pairs() == {OLD: "first"}
    folder.sessions["second"] = (210, 220)
    assert folder.pairs() == {OLD: "first", NEW: "second"}


def test_a_session_that_is_taken_up_again_reopens_its_row(folder):
    folder.running, folder.sessions = [OLD], {"first": (110, 120)}
    assert folder.find()[0].report.at == 0
    folder.sessions["second"] = (130, 140)
    assert folder.pairs() == {OLD: "second"}
    folder.sessions["first"] = (110, 150)
    (again,) = folder.find()
    assert again.report.at > 0
    assert folder.find() == [again]


def test_guessing_stops_where_a_plugin_speaks(folder):
    folder.running, folder.sessions = [OLD], {"first": (110, 120)}
    before = folder.find()
    folder.claims.note("first", OLD)
    folder.sessions["second"] = (130, 140)
    assert folder.find() == before


def test_the_session_of_a_finished_run_is_not_given_to_a_bystander(folder):
    folder.running, folder.sessions = [OLD], {"run": (210, 220)}
    folder.claims.note("run", NEW)
    assert folder.pairs() == {}
