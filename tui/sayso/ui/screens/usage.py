"""Tokens by day, agent and project, and the quota windows."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from datetime import date, timedelta

from textual.worker import get_current_worker

from sayso import agents
from sayso.core.formatting import bar, compact
from sayso.core.usage import Tokens
from sayso.protocol.snapshot import project_name
from sayso.ui.render.gauge import gauge, quota_lines
from sayso.ui.render.lines import BLANK, PLAIN, Line, fit, paragraph
from sayso.ui.screens.page import Page
from sayso.usage.scanner import Scanner
from sayso.usage.summary import Usage

_DAYS_SHOWN = 7
_MAX_PROJECTS = 10
_LABEL_WIDTH = 14
_FIGURE_WIDTH = 6
_MAX_BAR_WIDTH = 48

# It outlives the screen, so that only the first visit reads everything.
_scanner = Scanner()

_ChartRows = list[tuple[str, Tokens]]


def _last_days(usage: Usage) -> _ChartRows:
    """Newest first, from the last day that has any tokens."""
    last = min(date.today(), date.fromisoformat(max(usage.days)))
    days = [last - timedelta(days=back) for back in range(_DAYS_SHOWN)]
    return [(f"{day:%a %d %b}", usage.days.get(day.isoformat(), Tokens())) for day in days]


class UsageScreen(Page):
    """Charts of usage. It shows its progress while it reads the transcripts."""

    heading = "Usage"

    def __init__(self) -> None:
        super().__init__()
        self._usage: Usage | None = None
        self._percent_read = 0

    def on_mount(self) -> None:
        self.run_worker(self._scan, thread=True)

    def _scan(self) -> None:
        worker = get_current_worker()

        def note_progress(done: int, total: int) -> None:
            if worker.is_cancelled:
                raise CancelledError
            percent = 100 * done // max(1, total)
            if percent != self._percent_read:
                self._percent_read = percent
                self.call_later(self.sync)

        try:
            self._usage = _scanner.scan(note_progress)
        except CancelledError:
            return
        self.call_later(self.sync)

    def lines(self, width: int) -> Iterator[Line]:
        palette = self.model.palette
        if quota_windows := self.model.snapshot.quota:
            yield from quota_lines(quota_windows, self.model.wall_time(), width, palette)
            yield BLANK
        if self._usage is None:
            yield Line([(f"Reading transcripts: {self._percent_read}%", PLAIN)])
            yield Line(gauge(self._percent_read / 100, min(width, _MAX_BAR_WIDTH), palette, alarming=False))
        elif not self._usage.total.total:
            yield from paragraph("No transcript records any tokens yet.", palette.style("muted"))
        else:
            yield from self._totals(self._usage.total)
            yield from self._charts(self._usage, width)

    def _totals(self, tokens: Tokens) -> Iterator[Line]:
        style = self.model.palette.style
        kinds = (
            f"{compact(tokens.input)} input",
            f"{compact(tokens.cached)} cached",
            f"{compact(tokens.output)} output",
        )
        yield Line([(f"{compact(tokens.total)} tokens in all", style("text", bold=True))])
        yield Line([(" · ".join(kinds), style("muted"))])

    def _charts(self, usage: Usage, width: int) -> Iterator[Line]:
        by_agent = [(agents.title(name), tokens) for name, tokens in usage.agents.items()]
        by_project = [(project_name(folder), tokens) for folder, tokens in usage.projects.items()]
        yield from self._chart("By day", _last_days(usage), "blue", width)
        yield from self._chart("By agent", by_agent, "violet", width)
        yield from self._chart("By project", by_project[:_MAX_PROJECTS], "cyan", width)

    def _chart(self, title: str, rows: _ChartRows, colour: str, width: int) -> Iterator[Line]:
        style = self.model.palette.style
        largest = max(1, *(tokens.total for _, tokens in rows))
        bar_width = min(_MAX_BAR_WIDTH, width - _LABEL_WIDTH - _FIGURE_WIDTH)
        yield BLANK
        yield Line([(title, style("text", bold=True))])
        for name, tokens in rows:
            label = fit([(name, style("muted"))], _LABEL_WIDTH)
            figure = f"{compact(tokens.total)} ".rjust(_FIGURE_WIDTH)
            yield Line([*label, (figure, PLAIN), (bar(tokens.total / largest, bar_width), style(colour))])
