"""Allowing from now on. The grant is spelled out before it is made."""

from collections.abc import Iterator, Sequence
from typing import Final

from sayso import agents
from sayso.protocol.commands import Allow, NewRule
from sayso.protocol.results import Proposal, RequestDetail
from sayso.ui.card.forms.base import Card, Form
from sayso.ui.card.forms.options import option
from sayso.ui.render import blocks
from sayso.ui.render.lines import BLANK, Line
from sayso.ui.widgets.hints import Hint

_SCOPES: Final = ("project", "everywhere", "session")
_LASTINGS = (
    (0, "until you revoke it"),
    (3600, "for 1 hour"),
    (8 * 3600, "for 8 hours"),
    (7 * 86400, "for 7 days"),
)


class AlwaysForm(Form):
    def __init__(self, card: Card, detail: RequestDetail) -> None:
        super().__init__(card, detail)
        # None stands for the agent's own suggestion. It comes last, because it is often the widest.
        self._choices: list[Proposal | None] = [*detail.proposals, *[None] * bool(detail.grant)]
        self._index = self._scope = self._lasting = 0

    @property
    def _rule(self) -> Proposal | None:
        return self._choices[self._index]

    def lines(self, width: int) -> Iterator[Line]:
        palette, agent = self.card.model.palette, agents.title(self.card.request.agent)
        yield from blocks.risks(self.detail.risks, palette)
        yield Line([("Allow this, and from now on:", palette.style("text", bold=True))])
        yield BLANK
        for index, choice in enumerate(self._choices):
            chosen = index == self._index
            if choice:
                label = choice.description[0].upper() + choice.description[1:]
                about = f"A Sayso rule: {self._where()}, {_LASTINGS[self._lasting][1]}." * chosen
            else:
                label, about = f"What {agent} suggests", "\n".join(self.detail.grant)
            yield from option(
                index, "●" if chosen else "○", label, about, palette, chosen=chosen, current=chosen
            )

    def _where(self) -> str:
        places = {
            "project": f"in {self.detail.project}",
            "session": "in this session",
            "everywhere": "everywhere",
        }
        return places[_SCOPES[self._scope]]

    def hints(self) -> Sequence[Hint]:
        terms = [Hint("following", "where"), Hint("lasting")] if self._rule else []
        return [Hint("allow", "grant", "green"), *[Hint("down", "choose")] * (len(self._choices) > 1), *terms]

    @property
    def has_options(self) -> bool:
        return True

    def choose(self, index: int) -> None:
        if 0 <= index < len(self._choices):
            self._index = index
            self.redraw()

    def do_down(self) -> None:
        self.choose((self._index + 1) % len(self._choices))

    def do_up(self) -> None:
        self.choose((self._index - 1) % len(self._choices))

    def do_following(self, steps: int = 1) -> None:
        self._scope = (self._scope + steps) % len(_SCOPES)
        self.redraw()

    def do_previous(self) -> None:
        self.do_following(-1)

    def do_lasting(self) -> None:
        self._lasting = (self._lasting + 1) % len(_LASTINGS)
        self.redraw()

    def do_allow(self) -> None:
        if not self.is_confirmed("allow"):
            return
        if rule := self._rule:
            new_rule = NewRule(
                match=rule.match,
                pattern=rule.pattern,
                scope=_SCOPES[self._scope],
                seconds=_LASTINGS[self._lasting][0],
            )
            self.card.answer(Allow(id=self.card.request.id, rule=new_rule))
        else:
            self.card.answer(Allow(id=self.card.request.id, grant=True))
