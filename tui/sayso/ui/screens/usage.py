"""Tokens by day, agent and project, and the rate limits."""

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

_DAYS = 7
_PROJECTS = 10
_LABEL = 14
_WIDEST_BAR = 48

# It outlives the screen, so that only the first visit reads everything.
_scanner = Scanner()


class UsageScreen(Page):
    heading = "Usage"

    def __init__(self) -> None:
        super().__init__()
        self._usage: Usage | None = None
        self._percent = 0

    def on_mount(self) -> None:
        self.run_worker(self._scan, thread=True)

    def _scan(self) -> None:
        worker = get_current_worker()

        def progress(done: int, total: int) -> None:
            if worker.is_cancelled:
                raise CancelledError
            if (percent := 100 * done // max(1, total)) != self._percent:
                self._percent = percent
                self.call_later(self.sync)

        try:
            self._usage = _scanner.scan(progress)
        except CancelledError:
            return
        self.call_later(self.sync)

    def lines(self, width: int) -> Iterator[Line]:
        usage, palette = self._usage, self.model.palette
        if windows := self.model.snapshot.quota:
            yield from quota_lines(windows, self.model.age(0), width, palette)
            yield BLANK
        if usage is None:
            yield Line([(f"Reading transcripts: {self._percent}%", PLAIN)])
            yield Line(gauge(self._percent / 100, min(width, _WIDEST_BAR), palette, alarming=False))
            return
        if not usage.total.total:
            yield from paragraph("No transcript records any tokens yet.", palette.style("muted"))
            return
        total = usage.total
        yield Line([(f"{compact(total.total)} tokens in all", palette.style("text", bold=True))])
        parts = (
            f"{compact(total.input)} input · {compact(total.cached)} cached · {compact(total.output)} output"
        )
        yield Line([(parts, palette.style("muted"))])
        last = min(date.today(), date.fromisoformat(max(usage.days)))
        days = [last - timedelta(back) for back in range(_DAYS)]
        by_day = [(f"{day:%a %d %b}", usage.days.get(day.isoformat(), Tokens())) for day in days]
        yield from self._chart("By day", by_day, "blue", width)
        yield from self._chart(
            "By agent", [(agents.title(n), t) for n, t in usage.agents.items()], "violet", width
        )
        projects = [(project_name(folder), tokens) for folder, tokens in usage.projects.items()]
        yield from self._chart("By project", projects[:_PROJECTS], "cyan", width)

    def _chart(self, title: str, rows: list[tuple[str, Tokens]], colour: str, width: int) -> Iterator[Line]:
        palette, most = self.model.palette, max(1, *(tokens.total for _, tokens in rows))
        yield BLANK
        yield Line([(title, palette.style("text", bold=True))])
        for name, tokens in rows:
            length = bar(tokens.total / most, min(_WIDEST_BAR, width - _LABEL - 6))
            figure = (f"{compact(tokens.total):>5} ", PLAIN)
            yield Line(
                [*fit([(name, palette.style("muted"))], _LABEL), figure, (length, palette.style(colour))]
            )
