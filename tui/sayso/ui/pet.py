"""The companion alone, for a small pane. Its bubble says who needs you. It is still while nothing changes."""

from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest

import anyio
from rich.cells import cell_len
from textual import events
from textual.app import ComposeResult
from textual.screen import Screen

from sayso import agents
from sayso.config.companion_files import Companion
from sayso.core.request import Offer
from sayso.core.states import State
from sayso.protocol.commands import Allow, Deny, GetRequest
from sayso.protocol.results import RequestDetail
from sayso.protocol.snapshot import RequestView, SessionView, on_host
from sayso.protocol.wire import UserError
from sayso.storage.paths import tilde
from sayso.tmux import clients, windows
from sayso.tmux.server import TmuxError, own_server
from sayso.ui.app import SaysoApp
from sayso.ui.model import Model
from sayso.ui.render import blocks
from sayso.ui.render.lines import PLAIN, Line, Part, Row, fit, paragraph, width_of, wrap
from sayso.ui.render.palette import MARKS, mark
from sayso.ui.screens.base import key_name
from sayso.ui.screens.guarded import GuardedView
from sayso.ui.widgets.text_block import TextBlock

_WIDEST = 48
# After a request ends the bubble rests, so that a late key cannot hit the next one.
_REST = 2.0


class PetScreen(GuardedView):
    SCOPE = "card"
    DEFAULT_CSS = "PetScreen Toast { display: none; }"

    def __init__(self, companion: Companion) -> None:
        super().__init__()
        self._companion = companion
        self._request: RequestView | None = None
        self._detail: RequestDetail | None = None
        self._resting = ""
        self._was_answerable = False

    def compose(self) -> ComposeResult:
        yield TextBlock(self._lines)

    def sync(self) -> None:
        snapshot = self.model.snapshot
        # Here a request never opens its card by itself.
        self.model.mark_requests_presented()
        if self._request and self.model.request(self._request.id) is None:
            outcome = next((end.outcome for end in snapshot.endings if end.id == self._request.id), "gone")
            self._resting, self._request, self._detail, self._remark = (
                f"{outcome.capitalize()}.",
                None,
                None,
                "",
            )
            self.call_after(_REST, self._wake)
        if not (self._request or self._resting) and snapshot.requests:
            self._request = snapshot.requests[0]
            self.run_worker(self._load(self._request), exclusive=True)
        if self._was_answerable != (answerable := self._whole() is not None):
            self._was_answerable, self._shown_at = answerable, None
            if answerable:
                self.call_after_refresh(self.arm)
        super().sync()

    def on_resize(self) -> None:
        self.sync()

    def _wake(self) -> None:
        self._resting = ""
        self.sync()

    async def _load(self, request: RequestView) -> None:
        try:
            detail = await self.model.link.send(GetRequest(id=request.id))
        except UserError:
            return
        if request is self._request:
            self._detail = detail
            self.sync()

    @property
    def _subject(self) -> SessionView | None:
        """The session that needs the user most."""
        if self._request:
            return self.model.session(self._request.session_key)
        needy = [
            row for row in self.model.snapshot.sessions if (row.blocked or row.turn_ended) and not row.cut_off
        ]
        return min(needy, key=lambda row: (not row.blocked, list(State).index(row.state)), default=None)

    # Drawing

    @property
    def _room(self) -> tuple[int, int]:
        """The columns and rows inside the bubble."""
        return min(self.size.width, _WIDEST) - 4, self.size.height - len(self._companion.rows(State.IDLE)) - 2

    def _rows(self, lines: Iterator[Line], more: int = 0) -> list[Row]:
        width, height = self._room
        return list(islice((row for line in lines for row in wrap(line, width)), max(0, height + more)))

    def _whole(self) -> list[Row] | None:
        """All of the request, if that fits and it may be answered here."""
        request, detail, (width, height), palette = (
            self._request,
            self._detail,
            self._room,
            self.model.palette,
        )
        if not (request and detail) or request.kind != "tool" or detail.risks or request.prompt.is_gate:
            return None
        is_shell = any(block.kind == "shell" for block in detail.blocks)
        # The agent's stated reason is no part of what it would do.
        shown = [
            block
            for at, block in enumerate(detail.blocks)
            if not (is_shell and at == 1 and block.label == "reason")
        ]
        head = [] if is_shell else [Line([(request.tool, palette.style("blue"))])]
        if request.cwd and tilde(request.cwd) != detail.project:
            head.append(Line([(f"in {tilde(request.cwd)}", palette.style("muted"))]))
        body = (line for part in (head, blocks.render(shown, width, palette)) for line in part if line.parts)
        rows = self._rows(body, more=1)
        return rows if 0 < len(rows) <= height and width >= 10 else None

    def _words(self) -> Iterator[Line]:
        model, request, subject = self.model, self._request, self._subject
        palette, said = model.palette, model.recent_toasts()
        if self._resting or model.link.trouble or said:
            yield from paragraph(self._resting or model.link.trouble or said[-1], palette.style("muted"))
        elif request:
            if request.risks:
                yield Line(
                    [(" ".join(risk.label for risk in request.risks), palette.style("red"))],
                    ("▲ ", palette.style("red")),
                )
            yield Line([(f"{request.tool} ", palette.style("blue")), (request.summary, PLAIN)])
        elif subject:
            sign = mark(subject)
            yield Line([(str(sign), palette.style(sign.colour))])
            yield Line([(subject.activity or agents.title(subject.agent), PLAIN)])
        else:
            busy = sum(row.state is not State.IDLE and not row.cut_off for row in model.snapshot.sessions)
            yield Line(
                [(f"{busy} at work. Nobody needs you." if busy else "All quiet.", palette.style("muted"))]
            )

    def _keys(self, answerable: bool) -> list[Sequence[Part]]:
        palette, keymap = self.model.palette, self.model.keymap
        offered = []
        if answerable and self._request:
            offered = [
                ("allow", "allow", "green"),
                *[("deny", "deny", "red")] * bool({Offer.DENY, Offer.STOP} & set(self._request.offers)),
            ]
        offered += [("next", "card", "blue")] * bool(self._request) + [("go", "go", "blue")] * bool(
            self._subject
        )
        keys: list[Sequence[Part]] = [
            [
                (
                    keymap.shown(action),
                    palette.style("line" if colour != "blue" and not self.armed else colour, bold=True),
                ),
                (f" {label}{'…' * (self.pending_key in keymap.keys(action))}", palette.style("muted")),
            ]
            for action, label, colour in offered
        ]
        return keys

    def _lines(self, width: int) -> Iterator[Line]:
        palette, snapshot, subject = self.model.palette, self.model.snapshot, self._subject
        room, height = self._room
        colour, edge = (
            palette.style(MARKS[snapshot.state].colour),
            palette.style("amber" if self._request else "line"),
        )
        whole = self._whole()
        if height > 0 and room > 0:
            rows = whole or self._rows(self._words(), more=1)
            name = (
                [(f" {on_host(subject.host, subject.project)} ", palette.style("text", bold=True))]
                if subject
                else []
            )
            others = max(sum(row.blocked for row in snapshot.sessions), len(snapshot.requests)) - 1
            more = [(f" +{others} ", palette.style("amber"))] * (others > 0)
            name = fit(name, min(width_of(name), room + 1 - width_of(more)))
            yield Line(
                [("╭─", edge), *name, ("─" * (room + 1 - width_of([*name, *more])), edge), *more, ("╮", edge)]
            )
            for number, row in enumerate(rows[:height], 1):
                cut = [(" " * room + "…", PLAIN)] * (number == height < len(rows))
                yield Line([("│ ", edge), *fit([*row.parts, *cut], room), (" │", edge)])
            yield Line([("╰──┬" + "─" * (room - 1) + "╯", edge)])
        body = self._companion.rows(snapshot.state)
        wide = max(map(cell_len, body)) + 3
        for drawn, keys in zip_longest(body, self._keys(whole is not None)[: len(body)], fillvalue=""):
            yield Line(
                fit([*fit([(f" {drawn}", colour)], wide), *(() if isinstance(keys, str) else keys)], width)
            )

    # Keys

    def on_key(self, event: events.Key) -> None:
        key, keymap = key_name(event), self.model.keymap
        if key in keymap.keys("quit"):
            self.app.exit()
        elif event.is_printable and keymap.action(self.SCOPE, key) not in ("allow", "deny", "go"):
            self.model.guard.note_typing(event.time)

    def on_click(self) -> None:
        self.do_go()

    def perform(self, action: str, key: events.Key | None) -> None:
        request = self._request
        if action in ("allow", "deny") and request and self._was_answerable:
            answer = Allow(id=request.id) if action == "allow" else Deny(id=request.id)
            self.guard(key, action, lambda: self.shell.send(answer))
        elif request and (action in ("allow", "deny", "next") or (key and key.key == "enter")):
            self.run_worker(self._open_card(request), group="card", exclusive=True)
        elif action == "go":
            self.do_go()

    def do_go(self) -> None:
        if self._subject:
            self.shell.go_to(self._subject.key)

    async def _open_card(self, request: RequestView) -> None:
        """In a popup if there can be one, since this pane is small."""
        try:
            if (server := own_server()) is None:
                raise TmuxError
            client = await anyio.to_thread.run_sync(clients.this_client, server)
            await anyio.to_thread.run_sync(windows.popup, server, client, abandon_on_cancel=True)
        except TmuxError:
            self.shell.show_card(request.id)


class PetApp(SaysoApp):
    CSS_PATH = SaysoApp.CSS_PATH

    def __init__(self, model: Model, companion: Companion) -> None:
        super().__init__(model)
        self._companion = companion

    def get_default_screen(self) -> Screen[None]:
        return PetScreen(self._companion)
