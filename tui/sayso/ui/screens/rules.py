"""The rules in force, and revoking one."""

from collections.abc import Iterator, Sequence

from textual.app import ComposeResult

from sayso.core import durations
from sayso.protocol.commands import GetRules, RevokeRule
from sayso.protocol.results import RuleList
from sayso.protocol.wire import UserError
from sayso.ui.render.lines import PLAIN, Line, Part, fit, paragraph, spread
from sayso.ui.screens.base import View
from sayso.ui.screens.page import title_bar
from sayso.ui.widgets.hints import Hint, Hints
from sayso.ui.widgets.picker import Picker
from sayso.ui.widgets.text_block import TextBlock


class RulesScreen(View):
    SCOPE = "rules"

    def __init__(self) -> None:
        super().__init__()
        self._list = RuleList((), "")
        self._version = -1
        self._revoking: str | None = None

    def compose(self) -> ComposeResult:
        yield TextBlock(lambda width: [title_bar("Rules", [], width, self.model.palette)], id="title")
        yield Picker(self._row, 2)
        yield TextBlock(self._about, id="about")
        yield Hints(self.hints)

    def hints(self) -> Sequence[Hint]:
        revoke = Hint("revoke", "again to revoke", "red") if self._revoking else Hint("revoke")
        return [*[revoke] * bool(self._list.rules), Hint("back")]

    def sync(self) -> None:
        if self._version != self.model.snapshot.rules_version:
            self._version = self.model.snapshot.rules_version
            self.run_worker(self._load(), exclusive=True)
        self.query_one(Picker).show([rule.id for rule in self._list.rules])
        super().sync()

    async def _load(self) -> None:
        try:
            self._list = await self.model.link.send(GetRules())
        except UserError as refusal:
            self._list = RuleList((), "", str(refusal))
        self.sync()

    def _row(self, rule_id: str, width: int) -> list[list[Part]]:
        palette, rule = self.model.palette, next(rule for rule in self._list.rules if rule.id == rule_id)
        effect = (f"{rule.effect:<6}", palette.style("green" if rule.effect == "allow" else "red", bold=True))
        ends = f", for {durations.span(-self.model.age(rule.expires))} more" if rule.expires else ""
        return [
            fit([effect, (rule.description.partition(" ")[2], PLAIN)], width),
            spread(
                [(f"      {rule.scope}{ends}", palette.style("muted"))],
                [(rule.id, palette.style("muted"))],
                width,
            ),
        ]

    def _about(self, width: int) -> Iterator[Line]:
        palette, current = self.model.palette, self.query_one(Picker).current
        if self._list.error:
            yield from paragraph(
                f"No rule allows anything until this is mended. {self._list.error}", palette.style("red")
            )
        elif self._list.file and not self._list.rules:
            always = self.model.keymap.shown("always")
            yield from paragraph(f"No rules yet. Press {always} on a card, or use `sayso rules add`.")
        for rule in self._list.rules:
            if rule.id == current and len(rule.description) > width - 2:
                yield from paragraph(rule.description[:300])
        yield Line([(self._list.file, palette.style("muted"))])

    def on_picker_moved(self) -> None:
        self._revoking = None
        super().sync()

    def do_revoke(self) -> None:
        current = self.query_one(Picker).current
        if current and self._revoking == current:
            self.shell.send(RevokeRule(id=current))
        self._revoking = None if self._revoking else current
        super().sync()
