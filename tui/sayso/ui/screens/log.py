"""What happened while you were away, newest first."""

import time
from collections.abc import Iterator

from rich.cells import cell_len

from sayso import agents
from sayso.core import durations
from sayso.core.request import Outcome
from sayso.protocol.commands import GetLog
from sayso.protocol.results import Log, LogEntry
from sayso.protocol.snapshot import EndingView, project_name
from sayso.protocol.wire import UserError
from sayso.ui.render.lines import BLANK, PLAIN, Line, fit, paragraph
from sayso.ui.screens.page import Page

_ONE_LINE_FROM = 90
_MARKS = {
    Outcome.ALLOWED: ("✓ allowed", "green"),
    Outcome.DENIED: ("✗ denied", "red"),
    Outcome.EXPIRED: ("◆ expired", "amber"),
    Outcome.HANDED_BACK: ("↩ handed back", "blue"),
    Outcome.SETTLED: ("○ elsewhere", "muted"),
}


class LogScreen(Page):
    heading = "Log"

    def __init__(self) -> None:
        super().__init__()
        self._log: Log | None = None
        self._endings: tuple[EndingView, ...] | None = None

    def sync(self) -> None:
        if self._endings != self.model.snapshot.endings:
            self._endings = self.model.snapshot.endings
            self.run_worker(self._load(), exclusive=True)

    async def _load(self) -> None:
        try:
            self._log = await self.model.link.send(GetLog())
        except UserError as refusal:
            self.shell.say(str(refusal), error=True)
        super().sync()

    def lines(self, width: int) -> Iterator[Line]:
        palette, day = self.model.palette, ""
        if self._log and not self._log.entries:
            yield from paragraph("No request has been recorded yet.", palette.style("muted"))
        entries = self._log.entries if self._log else ()
        projects = min(
            width // 5, max((cell_len(project_name(entry.project)) for entry in entries), default=0)
        )
        for entry in reversed(entries):
            if (its_day := time.strftime("%A %d %B", time.localtime(entry.at))) != day:
                yield from [BLANK] * bool(day)
                yield Line([(day := its_day, palette.style("text", bold=True))])
            yield from self._entry(entry, projects, width)

    def _entry(self, entry: LogEntry, projects: int, width: int) -> Iterator[Line]:
        palette, (word, colour) = self.model.palette, _MARKS[entry.outcome]
        muted, indent = palette.style("muted"), (" " * 6, PLAIN)
        when = (time.strftime("%H:%M ", time.localtime(entry.at)), muted)
        what = [
            (f"{word:<14}", palette.style(colour)),
            *fit([(project_name(entry.project), palette.style("text", bold=True))], projects),
            (f"  {entry.tool}", PLAIN),
        ]
        asker = agents.title(entry.agent) + " gate" * entry.gate
        how = [
            (
                f"{asker}, by {entry.whom} after {durations.span(entry.waited)}",
                muted,
            )
        ]
        risks = [(f"  ▲ {', '.join(entry.risks)}", palette.style("red"))] * bool(entry.risks)
        if width >= _ONE_LINE_FROM:
            yield Line([*fit(what, 34 + projects), (" ", PLAIN), *how, *risks], when)
        else:
            yield Line(fit(what, width - 6), when)
            yield Line([*how, *risks], indent)
        if entry.command:
            yield Line(fit([("$ ", muted), (entry.command, PLAIN)], width - 6), indent)
