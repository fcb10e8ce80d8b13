"""One session explaining itself: beside the board on a wide screen, or alone."""

from collections.abc import Iterator, Sequence

from textual.app import ComposeResult

from sayso import agents
from sayso.core import durations
from sayso.core.formatting import compact
from sayso.core.text import one_line
from sayso.protocol.commands import GetSession
from sayso.protocol.results import SessionDetail
from sayso.protocol.snapshot import Delivery, SessionView
from sayso.protocol.wire import UserError
from sayso.storage.paths import tilde
from sayso.ui.clock import Timer
from sayso.ui.model import Model, app_of
from sayso.ui.render import markdown
from sayso.ui.render.gauge import gauge
from sayso.ui.render.lines import BLANK, PLAIN, Line, Part, fit, paragraph
from sayso.ui.render.palette import MARKS, Palette, mark
from sayso.ui.screens.base import View
from sayso.ui.screens.page import title_bar
from sayso.ui.widgets.document import Document
from sayso.ui.widgets.hints import Hint, Hints
from sayso.ui.widgets.text_block import TextBlock

_GAUGE = 10
_PEEK_EVERY = 1.0


class Detail(Document):
    def __init__(self) -> None:
        super().__init__(self._lines, id="detail")
        self._session: SessionView | None = None
        self._more: SessionDetail | None = None
        self._around: object = None
        self._peeks: Timer | None = None

    def _schedule_peek(self) -> None:
        model = app_of(self).model
        if model.peeking and self._peeks is None:
            self._peeks = model.clock.set_timer(self, _PEEK_EVERY, self._peek)

    def _peek(self) -> None:
        self._peeks = None
        self._schedule_peek()
        if self._session and self.screen.is_active:
            self.run_worker(self._fetch(self._session), exclusive=True)

    def show(self, session: SessionView | None) -> None:
        model = app_of(self).model
        messages = [each for each in model.snapshot.messages if session and each.session_key == session.key]
        around = int(model.age(0) // 60), model.peeking, messages
        if (session, around) == (self._session, self._around):
            return
        if not (session and self._session and session.key == self._session.key):
            self._more = None
            self.scroll_home(animate=False)
        self._session, self._around = session, around
        self.repaint()
        self._schedule_peek()
        if session:
            self.run_worker(self._fetch(session), exclusive=True)

    async def _fetch(self, session: SessionView) -> None:
        model = app_of(self).model
        try:
            # Counting tokens reads the whole transcript once, so the rest does not wait for it.
            for tokens in (False, True) if self._more is None else (True,):
                self._more = await model.link.send(
                    GetSession(tokens=tokens, peek=model.peeking, **session.address)
                )
                self.repaint()
        except UserError:
            pass  # it has just ended, and the next snapshot says so

    def _lines(self, width: int) -> Iterator[Line]:
        if self._session:
            yield from _describe(self._session, self._more, app_of(self).model, width)


def messages(session_key: str, model: Model) -> Iterator[Line]:
    """The session's messages, each with how it fared."""
    palette = model.palette
    for message in (each for each in model.snapshot.messages if each.session_key == session_key):
        colour = "cyan" if message.is_pending else "green" if message.state is Delivery.ARRIVED else "red"
        why = f": {message.why}" * bool(message.why)
        yield Line([(f"{message.state}{why}", palette.style(colour))], ("✉ ", palette.style(colour)))
        yield Line([(one_line(message.text, 300), PLAIN)], ("  ", PLAIN))
        yield BLANK


def _describe(session: SessionView, more: SessionDetail | None, model: Model, width: int) -> Iterator[Line]:
    palette, sign = model.palette, mark(session)
    muted, heading = palette.style("muted"), palette.style("text", bold=True)
    yield Line([(session.title or session.project, heading)])
    when = durations.ago(model.age(session.since))
    yield Line(
        [(str(sign), palette.style(sign.colour, bold=True)), (f"  {when}, from its {session.source}", muted)]
    )
    yield BLANK
    if model.peeking:
        empty = "…" if session.pane else "It is in no known tmux pane."
        for line in ((more and more.peek) or empty).split("\n"):
            yield Line(fit([(line, PLAIN)], width - 2), ("▎ ", palette.style("line")))
        yield BLANK
    yield from messages(session.key, model)
    for label, parts in _facts(session, more, palette):
        if parts[0][0]:
            yield Line(parts, (f"{label:<10}", muted))
    if more and more.reply:
        yield BLANK
        yield Line([("Last reply", heading)])
        yield from markdown.render(more.reply, width, palette)
    if more:
        yield BLANK
        yield Line([("Timeline", heading)])
        for moment in reversed(more.timeline):
            past = MARKS[moment.state]
            parts = [(f"{past!s:<12}", palette.style(past.colour)), (moment.source, muted)]
            yield Line(parts, (f"{durations.ago(model.age(moment.at)):<10}", muted))
    if session.blocked and not session.held:
        yield BLANK
        yield from paragraph("It is asking in its own pane, so Sayso cannot answer this one.", muted)


def _facts(
    session: SessionView, more: SessionDetail | None, palette: Palette
) -> Iterator[tuple[str, list[Part]]]:
    process = ", ".join(
        filter(None, (f"pid {session.pid}" if session.pid else "", session.pane and f"pane {session.pane}"))
    )
    plain = {
        "now": "" if session.turn_ended else one_line(session.activity, 120),
        "agent": agents.label(session.agent),
        "host": session.host,
        "folder": tilde(session.cwd),
        "branch": more and more.branch,
        "model": more and more.model,
        "mode": session.mode,
        "subagents": session.subagents,
        "process": process,
        "tokens": more and more.tokens and compact(more.tokens),
    }
    for label, value in plain.items():
        yield label, [(str(value or ""), PLAIN)]
    if more and more.context_used and more.context_window:
        share = min(1.0, more.context_used / more.context_window)
        yield (
            "context",
            [(f"{share:.0%} of {compact(more.context_window)} ", PLAIN), *gauge(share, _GAUGE, palette)],
        )
    elif more and more.context_used:
        yield "context", [(f"{compact(more.context_used)} tokens", PLAIN)]


class SessionScreen(View):
    """A screen on which keys act on one session."""

    SCOPE = "board"

    @property
    def session(self) -> SessionView | None:
        raise NotImplementedError

    def do_go(self) -> None:
        if self.session:
            self.shell.go_to(self.session.key)

    def do_message(self) -> None:
        from sayso.ui.screens.message import MessageScreen

        if self.session:
            self.app.push_screen(MessageScreen(self.session))

    def do_peek(self) -> None:
        self.model.peeking = not self.model.peeking
        self.sync()


class DetailScreen(SessionScreen):
    def __init__(self, key: str) -> None:
        super().__init__()
        self._key = key

    def compose(self) -> ComposeResult:
        yield TextBlock(self._title, id="title")
        yield Detail()
        yield Hints(self.hints)

    @property
    def session(self) -> SessionView | None:
        return self.model.session(self._key)

    def hints(self) -> Sequence[Hint]:
        return [Hint("go"), Hint("message"), Hint("peek"), Hint("back")]

    def _title(self, width: int) -> Iterator[Line]:
        session = self.model.session(self._key)
        yield title_bar(session.project if session else "", [], width, self.model.palette)

    def sync(self) -> None:
        super().sync()
        session = self.model.session(self._key)
        self.query_one(Detail).show(session)
        if session is None:
            self.close()

    def on_mount(self) -> None:
        self._mark_seen()

    def do_back(self) -> None:
        # Not as each reply arrives: the screen may be open with nobody looking.
        self._mark_seen()
        self.close()

    def _mark_seen(self) -> None:
        if self.session:
            self.shell.mark_seen(self.session)
