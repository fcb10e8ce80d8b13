"""Devin CLI. Written from documentation."""

import time
from collections.abc import Iterator
from pathlib import Path

from sayso.agents.base import Ability, Finder, HookCall, Presence
from sayso.agents.dialect import DialectAgent, denial
from sayso.agents.tools import Tools
from sayso.core import jsonio
from sayso.core.events import Event, Facts, Kind, Report, SessionKey, Source
from sayso.core.jsonio import Json, number, text
from sayso.core.modes import Mode
from sayso.core.request import Ask, Decision
from sayso.core.usage import Spend, Tokens
from sayso.system import databases, jsonl, processes

_PROJECT = "DEVIN_PROJECT_DIR"
_START_SLACK = 2.0
# A resumed session's lock is rewritten in place, which its folder does not show.
_RESCAN_EVERY = 15.0
# SQLite picks the counters out, so no message is loaded.
_SPENDS = """
    SELECT node.row_id, node.created_at, session.working_directory,
        json_extract(chat_message, '$.metadata.request_id') AS request,
        json_extract(chat_message, '$.metadata.metrics') AS metrics
    FROM message_nodes AS node JOIN sessions AS session ON session.id = node.session_id
    WHERE {} AND json_valid(chat_message) AND metrics IS NOT NULL
"""


def _store() -> Path:
    return Path.home() / ".local/share/devin/cli"


def _spends(condition: str, value: object) -> Iterator[tuple[int, Spend]]:
    """Each with its row. A reply is stored once for each branch, under the same request."""
    for row in databases.rows(_store() / "sessions.db", _SPENDS.format(condition), value):
        metrics, row_id = jsonio.load_object(text(row, "metrics")) or {}, int(number(row, "row_id"))
        fresh, written, cached, output = (
            int(number(metrics, f"{name}_tokens"))
            for name in ("input", "cache_creation", "cache_read", "output")
        )
        if (tokens := Tokens(fresh + written, cached, output)).total:
            request = text(row, "request") or str(row_id)
            yield row_id, Spend(request, number(row, "created_at"), text(row, "working_directory"), tokens)


class _LockFinder:
    """Each session has a lock file with the pid of its process, which it outlives."""

    def __init__(self, agent: str) -> None:
        self._agent = agent
        self._folder = _store() / "session_locks"
        self._stamp: object = None
        self._scanned_at = 0.0
        self._reports: list[Report] = []

    def find(self) -> list[Presence]:
        stamp, now = jsonl.stamp(self._folder), time.monotonic()
        if stamp != self._stamp or (stamp and now - self._scanned_at > _RESCAN_EVERY):
            self._stamp, self._scanned_at = stamp, now
            locks = (Path(file.path) for file in jsonl.entries(self._folder) if file.name.endswith(".lock"))
            self._reports = [report for lock in locks if (report := self._report(lock))]
        return [
            Presence(report)
            for report in self._reports
            if report.facts.process and processes.is_alive(report.facts.process)
        ]

    def _report(self, lock: Path) -> Report | None:
        try:
            with jsonl.open_regular(lock) as file:
                process = processes.identify(int(file.read(32)))
            written = lock.stat().st_mtime
        except (OSError, ValueError):
            return None
        if process is None or process.started > written + _START_SLACK:
            return None
        facts = Facts(cwd=processes.folder(process.pid) or None, process=process)
        opened = Event(Kind.OPENED, written, Source.HEARTBEAT)
        return Report(SessionKey(self._agent, lock.stem), written, Source.HEARTBEAT, facts, [opened])


class Devin(DialectAgent):
    name = command = "devin"
    title = "Devin CLI"
    folder_name = ".config/devin"
    settings_name = "config.json"
    modes = (Mode.WATCH, Mode.APPROVE)
    abilities = (Ability.APPROVALS, Ability.TOKENS)
    variables = (_PROJECT,)
    # It has no transcript to follow, so hooks must tell of its calls.
    events = (
        "SessionStart",
        "UserPromptSubmit",
        "PreToolUse",
        "PermissionRequest",
        "PostToolUse",
        "Stop",
        "SessionEnd",
    )
    tools = Tools(
        shell=("exec",),
        write=("write",),
        edit=("edit", "notebook_edit"),
        read=("read", "grep", "glob", "notebook_read"),
        web=("webfetch",),
        harmless=("web_search", "get_output"),
        question=("ask_user_question",),
        plan=("exit_plan_mode",),
        folder_field="workdir",
    )
    headless_flags = ("-p", "--print")
    reads_comments = ends_silently = True
    marks_starts = False

    def __init__(self) -> None:
        self._counted: tuple[object, dict[int, Spend]] = None, {}

    def protected_names(self) -> tuple[str, ...]:
        return (".devin",)

    def note(self) -> str:
        return (
            "Devin reads hooks when a session starts, and none in Restricted Mode. It tells of no interrupt "
            "and no rejection at its own prompt, so the board may show those only at your next message."
        )

    def translate(self, hook: HookCall, payload: Json) -> Json:
        return {**payload, "cwd": text(payload, "cwd") or hook.env.get(_PROJECT, "")}

    def encode(self, ask: Ask, decision: Decision) -> bytes:
        if decision.allow:
            return jsonio.dumps({"decision": "approve"})
        return jsonio.dumps({"decision": "block", "reason": denial(ask, decision)})

    def finder(self) -> Finder:
        return _LockFinder(self.name)

    def stored_spends(self, session_id: str | None = None) -> Iterator[Spend]:
        if session_id is not None:
            return (spend for _, spend in _spends("node.session_id = ?", session_id))
        # The store can reach gigabytes, so each row is read once.
        path = _store() / "sessions.db"
        identity = path, (jsonl.stamp(path) or (0,))[0]
        known = self._counted[1] if self._counted[0] == identity else {}
        known = known | dict(_spends("node.row_id > ?", max(known, default=-1)))
        self._counted = identity, known
        return iter(known.values())
