"""What only hooks knew, kept across a restart. It holds structure alone, never content."""

import math
import time
from collections import Counter, deque
from collections.abc import Container, Iterator
from dataclasses import dataclass

from sayso.core import jsonio, typed_json
from sayso.core.events import Call, Event, Facts, Kind, Report, SessionKey, Source
from sayso.core.typed_json import Integer, Number
from sayso.storage import paths
from sayso.storage.jsonl_log import JsonlLog
from sayso.system import processes

VERSION = 1
LIMIT = 1024 * 1024
_LINES_PER_SESSION = 16
_LONGEST_FIELD = 1024
# A flood is this many reports in a row, each soon after the last.
_FLOOD, _CLOSE_TOGETHER = 50, 0.1
_SESSIONS_AT_A_TIME = 8
# Start times are derived from the boot time, which moves a little when the clock is adjusted.
_START_SLACK = 5.0


@dataclass(frozen=True, slots=True)
class _Mark:
    event: Kind
    at: Number
    subagent: str = ""
    call: str = ""
    tool: str = ""
    read_only: bool = False
    notice: str = ""
    question: bool = False
    background: bool = False


@dataclass(frozen=True, slots=True)
class _Line:
    """The whole format: a field that is not listed here cannot reach the file."""

    agent: str
    session: str
    at: Number
    events: tuple[_Mark, ...] = ()
    sole: bool = False
    cwd: str | None = None
    project: str | None = None
    pid: Integer | None = None
    started: Number = 0.0
    pane: str | None = None
    tmux: str | None = None
    mode: str | None = None
    context_window: Integer | None = None


def _compact(item: _Line | _Mark) -> dict[str, object]:
    fields = ((name, getattr(item, name)) for name in item.__slots__)
    return {
        name: value[:_LONGEST_FIELD] if isinstance(value, str) else value for name, value in fields if value
    }


class Journal:
    def __init__(self) -> None:
        # It tells of running processes, so after a power cut it is worthless anyway.
        self._ledger = JsonlLog(paths.journal(), VERSION, LIMIT, durable=False)
        self._written_at = -math.inf
        self._burst = 0
        self._held_back: dict[SessionKey, deque[Report]] = {}

    def write(self, report: Report, live: Container[SessionKey]) -> None:
        """Raises OSError. In a flood, reports are held back for `catch_up`, and only the latest."""
        self._held_back.setdefault(report.key, deque(maxlen=_LINES_PER_SESSION)).append(report)
        self._burst = self._burst + 1 if self._is_busy else 0
        self._written_at = time.monotonic()
        if self._burst < _FLOOD:
            self.flush(live)

    @property
    def _is_busy(self) -> bool:
        return time.monotonic() - self._written_at < _CLOSE_TOGETHER

    def catch_up(self, live: Container[SessionKey]) -> None:
        """Raises OSError. While a flood lasts, it writes for those that have waited longest."""
        ended = sum(key not in live for key in self._held_back)
        self.flush(live, _SESSIONS_AT_A_TIME + ended if self._is_busy else None)

    def flush(self, live: Container[SessionKey], sessions: int | None = None) -> None:
        """Raises OSError."""
        if held := [self._held_back.pop(key) for key in list(self._held_back)[:sessions]]:
            reports = sorted((report for each in held for report in each), key=lambda report: report.at)
            self._ledger.extend(map(self._record, reports), lambda lines: _recent(lines, live))

    @staticmethod
    def _record(report: Report) -> dict[str, object]:
        facts = report.facts
        marks = tuple(
            _Mark(
                e.kind,
                e.at,
                e.subagent,
                e.call.id,
                e.call.tool,
                e.call.read_only,
                e.label,
                e.question,
                e.background,
            )
            for e in report.events
        )
        pid, started = facts.process or (None, 0.0)
        line = _Line(
            *report.key,
            report.at,
            marks,
            report.sole,
            facts.cwd,
            facts.project,
            pid,
            started,
            facts.pane,
            facts.tmux,
            facts.mode,
            facts.context_window,
        )
        return {**_compact(line), **({"events": [_compact(mark) for mark in marks]} if marks else {})}

    def replay(self) -> Iterator[Report]:
        """The reports about sessions whose process may still run."""
        dead: set[SessionKey] = set()
        for record in self._ledger.records():
            try:
                line = typed_json.build(_Line, record)
            except ValueError:
                continue
            key, process = SessionKey(line.agent, line.session), processes.identify(line.pid or 0)
            if line.pid and (process is None or abs(process.started - line.started) > _START_SLACK):
                dead.add(key)
            elif line.pid:
                dead.discard(key)
            if key not in dead:
                facts = Facts(line.cwd, line.project, process, pane=line.pane, tmux=line.tmux)
                facts.mode, facts.context_window = line.mode, line.context_window
                yield Report(
                    key, line.at, Source.HOOK, facts, [_event(mark) for mark in line.events], line.sole
                )


def _event(mark: _Mark) -> Event:
    call = Call(mark.call, mark.tool, read_only=mark.read_only)
    return Event(
        mark.event, mark.at, Source.HOOK, mark.subagent, call, "", mark.notice, mark.question, mark.background
    )


def _recent(lines: list[bytes], live: Container[SessionKey]) -> list[bytes]:
    kept, counts = [], Counter[SessionKey]()
    for line in reversed(lines):
        record = jsonio.load_object(line) or {}
        key = SessionKey(jsonio.text(record, "agent"), jsonio.text(record, "session"))
        counts[key] += 1
        if key in live and counts[key] <= _LINES_PER_SESSION:
            kept.append(line)
    return kept[::-1]
