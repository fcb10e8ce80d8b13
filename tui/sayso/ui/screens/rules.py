"""The rules in force, and revoking one."""

from collections.abc import Iterator, Sequence

from textual.app import ComposeResult

from sayso.core import durations
from sayso.protocol.commands import GetRules, RevokeRule
from sayso.protocol.results import RuleList
from sayso.protocol.wire import UserError
from sayso.ui.render.lines import PLAIN, Line, Part, fit, paragraph, spread
from sayso.ui.screens.base import View
from sayso.ui.screens.page import title_block
from sayso.ui.widgets.hints import Hint, Hints
from sayso.ui.widgets.picker import Picker
from sayso.ui.widgets.text_block import TextBlock

_EFFECT_WIDTH = len("allow ")
_ROW_MARGINS = 2
_MAX_DESCRIPTION_LENGTH = 300


class RulesScreen(View):
    """A list of the rules. Revoking one takes two presses."""

    SCOPE = "rules"

    def __init__(self) -> None:
        super().__init__()
        self._list = RuleList(rules=(), file="")
        self._loaded_version: int | None = None
        self._confirming: str | None = None  # the rule that has had its first press

    def compose(self) -> ComposeResult:
        yield title_block(self, "Rules")
        yield Picker(self._rows, item_height=2)
        yield TextBlock(self._about, id="about")
        yield Hints(self.hints)

    def hints(self) -> Sequence[Hint]:
        if not self._list.rules:
            return [Hint("back")]
        revoke = Hint("revoke", "again to revoke", "red") if self._confirming else Hint("revoke")
        return [revoke, Hint("back")]

    def sync(self) -> None:
        if self._loaded_version != self.model.snapshot.rules_version:
            self._loaded_version = self.model.snapshot.rules_version
            self.run_worker(self._load(), exclusive=True)
        self.query_one(Picker).show([rule.id for rule in self._list.rules])
        super().sync()

    async def _load(self) -> None:
        try:
            self._list = await self.model.link.send(GetRules())
        except UserError as error:
            self._list = RuleList(rules=(), file="", error=str(error))
        self.sync()

    def _rows(self, rule_id: str, width: int) -> list[list[Part]]:
        style = self.model.palette.style
        muted = style("muted")
        rule = next(rule for rule in self._list.rules if rule.id == rule_id)
        colour = "green" if rule.effect == "allow" else "red"
        effect = (rule.effect.ljust(_EFFECT_WIDTH), style(colour, bold=True))
        # The description begins with the effect.
        _, _, subject = rule.description.partition(" ")
        terms = rule.scope
        if rule.expires:
            terms += f", for {durations.span(rule.expires - self.model.wall_time())} more"
        return [
            fit([effect, (subject, PLAIN)], width),
            spread([(" " * _EFFECT_WIDTH + terms, muted)], [(rule.id, muted)], width),
        ]

    def _about(self, width: int) -> Iterator[Line]:
        style = self.model.palette.style
        if self._list.error:
            yield from paragraph(
                f"No rule allows anything until this is fixed. {self._list.error}", style("red")
            )
        elif self._list.file and not self._list.rules:
            key = self.model.keymap.shown("always")
            yield from paragraph(f"No rules yet. Press {key} on a card, or use `sayso rules add`.")
        current = self.query_one(Picker).current
        for rule in self._list.rules:
            is_cut_in_its_row = len(rule.description) > width - _ROW_MARGINS
            if rule.id == current and is_cut_in_its_row:
                yield from paragraph(rule.description[:_MAX_DESCRIPTION_LENGTH])
        yield Line([(self._list.file, style("muted"))])

    def on_picker_moved(self) -> None:
        self._confirming = None
        super().sync()

    def do_revoke(self) -> None:
        current = self.query_one(Picker).current
        if self._confirming is None:
            self._confirming = current
        else:
            if self._confirming == current:
                self.shell.send(RevokeRule(id=self._confirming))
            self._confirming = None
        super().sync()
