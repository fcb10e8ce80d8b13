"""dsh's session logs: lines of JSON in zstd frames, of which each write appends one."""

import contextlib
import math
import re
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from sayso.agents.base import Presence
from sayso.agents.dsh import records
from sayso.agents.kit.live_files import LiveFiles
from sayso.core.events import TURN_ENDS, Call, Event, Facts, Kind, Process, Report, SessionKey, Source
from sayso.core.jsonio import Json, number, table, text
from sayso.core.usage import Spend
from sayso.system import jsonl, process_scan, processes

_NAME = re.compile(r"session(?:\.v(\d+))?\.jsonl\.zstd")
_CHUNK = 16 * 1024
# Most of a log is replies in pieces, which are not worth parsing.
_PIECES = re.compile(rb'\{"type":"(assistant/chunk|[a-z-]+-chunks)"')
_MOST_EVENTS = 200
_FACTS = ("title", "mode", "model", "context_used", "context_window")


def _files(root: Path) -> Iterator[str]:
    """Each session's log. Older formats stay on disk beside the newest."""
    for project in jsonl.entries(root):
        for session in jsonl.entries(project.path):
            found = (
                (int(name[1] or 0), each.path)
                for each in jsonl.entries(session.path)
                if (name := _NAME.fullmatch(each.name))
            )
            if newest := max(found, default=None):
                yield newest[1]


class Log:
    """One log, read on from the last whole frame."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._offset = 0
        self._stamp: tuple[int, int, int] | None = None
        self.header: Json = next(islice(self._records(), 1), {})
        self._offset = 0
        self.id, self.cwd = text(self.header, "id"), text(self.header, "cwd")
        # A fork names a parent too, but is a session of its own.
        self.parent = text(self.header, "parentSession") if text(self.header, "origin") == "subagent" else ""

    def news(self) -> Iterator[Json]:
        stamp = jsonl.stamp(self.path)
        if stamp is None or stamp == self._stamp:
            return
        if self._stamp and (stamp[0] != self._stamp[0] or stamp[1] < self._offset):
            self._offset = 0
        yield from self._records()
        self._stamp = stamp

    def _records(self) -> Iterator[Json]:
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        with contextlib.suppress(OSError, zstd.ZstdError), jsonl.open_regular(self.path) as file:
            file.seek(self._offset)
            frame, parts, rest = zstd.ZstdDecompressor(), list[bytes](), b""
            while chunk := rest or file.read(_CHUNK):
                parts.append(frame.decompress(chunk))
                rest = frame.unused_data
                if not frame.eof:
                    continue
                for line in b"".join(parts).split(b"\n"):
                    if line and not _PIECES.match(line) and (record := jsonl.parse(line)):
                        yield record
                self._offset = file.tell() - len(rest)
                frame, parts = zstd.ZstdDecompressor(), []


def _top(log: Log, by_id: dict[str, Log]) -> str:
    """The session that a log belongs to, through any depth of subagents."""
    seen = {log.id}
    while log.parent in by_id and log.parent not in seen:
        log = by_id[log.parent]
        seen.add(log.id)
    return log.parent or log.id


class Spending:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._logs: dict[str, tuple[Log, dict[str, Spend]]] = {}

    def of(self, root: Path, session_id: str | None) -> list[Spend]:
        with self._lock:
            known = (self._logs.get(path) or (Log(path), {}) for path in _files(root))
            self._logs = {log.path: (log, spends) for log, spends in known if log.id}
            by_id = {log.id: log for log, _ in self._logs.values()}
            found: list[Spend] = []
            for log, spends in self._logs.values():
                if session_id in (None, _top(log, by_id)):
                    spends.update((spend.id, spend) for spend in _spends(log))
                    found += spends.values()
            return found


def _spends(log: Log) -> Iterator[Spend]:
    for record in log.news():
        if text(record, "type") == "assistant/message" and (tokens := records.tokens(record)).total:
            # A fork copies its parent's messages, ids and all, so they count once.
            message_id = text(table(table(record, "data"), "message"), "id")
            at = number(record, "time") / 1000
            yield Spend(message_id or f"{log.id}:{number(record, 'seq')}", at, log.cwd, tokens)


@dataclass
class _Live:
    """A log that was written while its process ran."""

    log: Log
    facts: Facts = field(default_factory=Facts)
    events: list[Event] = field(default_factory=list)
    at: float = 0.0
    reply: str = ""

    def catch_up(self) -> None:
        for record in self.log.news():
            at = min((number(record, "time") or number(record, "createdAt")) / 1000, time.time())
            # Records of one millisecond keep the file's order.
            self.at = math.nextafter(self.at, math.inf) if 0 <= self.at - at < 0.001 else at
            found = records.facts(record, "")
            known = {name: value for name in _FACTS if (value := getattr(found, name)) is not None}
            self.facts = replace(self.facts, **known) if known else self.facts
            self.events += self._events(record)
        del self.events[:-_MOST_EVENTS]

    def _events(self, record: Json) -> Iterator[Event]:
        kind, data, subagent = text(record, "type"), table(record, "data"), self.log.parent and self.log.id
        if kind in ("turn/start", "assistant/message"):
            self.reply = records.said(record)
        for event in records.events(record, self.at, Source.TRANSCRIPT, subagent, self.reply):
            if event.kind in TURN_ENDS:
                self.events.clear()
            yield event
        # Only the plugin can tell which request is which. A subagent's are refused unasked.
        if subagent:
            return
        if kind == "approval/asked" or (kind == "tool/call" and records.TOOLS.is_dialog(text(data, "name"))):
            label = "permission prompt" if kind == "approval/asked" else "input needed"
            yield Event(Kind.PROMPT_SHOWN, math.nextafter(self.at, math.inf), Source.TRANSCRIPT, label=label)
        elif kind == "approval/decided":
            call = Call(text(data, "id"), fingerprint=text(data, "id"))
            yield Event(Kind.CALL_STARTED, self.at, Source.TRANSCRIPT, call=call)


class LogFinder:
    """Sessions that a running dsh has written to. No file says which process that was, so it is inferred."""

    def __init__(self, agent: str, root: Path) -> None:
        self._agent = agent
        self._root = root
        self._files = LiveFiles(
            lambda: _files(root), lambda: (each.path for each in jsonl.entries(root)), _adopt
        )

    def find(self) -> list[Presence]:
        found = self._files.find(process_scan.running(self._agent) if self._root.is_dir() else [])
        by_id = {live.log.id: live.log for _, live in found}
        reports: dict[str, Report] = {}
        for process, live in sorted(found, key=lambda each: bool(each[1].log.parent)):
            live.catch_up()
            if not live.log.parent:
                facts = replace(live.facts, cwd=live.log.cwd or None, process=process)
                key = SessionKey(self._agent, live.log.id)
                reports[key.id] = Report(key, live.at, Source.PROCESS, facts)
            if report := reports.get(_top(live.log, by_id)):
                report.events += live.events
        return [Presence(report) for report in reports.values()]


def _adopt(path: str, running: list[Process]) -> tuple[Process, _Live] | None:
    log = Log(path)
    writer = next((process for process in reversed(running) if _may_write(process, log)), None)
    return (writer, _Live(log)) if writer and log.id else None


def _may_write(process: Process, log: Log) -> bool:
    """Only a server's sessions have a preset. A headless run has one session, made in its own folder."""
    headless = not {"headless", "--profile=headless"}.isdisjoint(processes.arguments(process.pid))
    if text(log.header, "agentPreset"):
        return not headless
    return (
        headless
        and process.started < number(log.header, "createdAt") / 1000
        and processes.folder(process.pid) == log.cwd
    )
