"""Allowing from now on. The grant is spelled out before it is made."""

from collections.abc import Iterator, Sequence
from typing import Final, NamedTuple

from sayso import agents
from sayso.protocol.commands import Allow, NewRule
from sayso.protocol.results import Proposal, RequestDetail
from sayso.ui.card.forms.base import Card, Form
from sayso.ui.card.forms.options import OptionRow
from sayso.ui.card.text import capitalise_first
from sayso.ui.render import blocks
from sayso.ui.render.lines import BLANK, Line
from sayso.ui.widgets.hints import Hint


class _Lifetime(NamedTuple):
    seconds: int  # 0 for no limit
    words: str


_HOUR = 3600
_SCOPES: Final = ("project", "everywhere", "session")
_LIFETIMES = (
    _Lifetime(0, "until you revoke it"),
    _Lifetime(_HOUR, "for 1 hour"),
    _Lifetime(8 * _HOUR, "for 8 hours"),
    _Lifetime(7 * 24 * _HOUR, "for 7 days"),
)


class AlwaysForm(Form):
    """A choice between rules of Sayso's and the agent's own suggestion."""

    def __init__(self, card: Card, detail: RequestDetail) -> None:
        super().__init__(card, detail)
        self._choices: list[Proposal | None] = list(detail.proposals)
        if detail.grant:
            # None stands for the agent's own suggestion. It comes last, because it is often the widest.
            self._choices.append(None)
        self._cursor = 0
        self._scope_index = 0
        self._lifetime_index = 0

    @property
    def _proposal(self) -> Proposal | None:
        return self._choices[self._cursor]

    @property
    def _lifetime(self) -> _Lifetime:
        return _LIFETIMES[self._lifetime_index]

    # Drawing

    def lines(self, width: int) -> Iterator[Line]:
        yield from blocks.risks(self.detail.risks, self.palette)
        yield Line([("Allow this, and from now on:", self.palette.style("text", bold=True))])
        yield BLANK
        for index, proposal in enumerate(self._choices):
            yield from self._option(index, proposal).lines(self.palette)

    def _option(self, index: int, proposal: Proposal | None) -> OptionRow:
        is_chosen = index == self._cursor
        if proposal is None:
            label = f"What {agents.title(self.card.request.agent)} suggests"
            description = "\n".join(self.detail.grant)
        else:
            label = capitalise_first(proposal.description)
            description = self._describe_terms() if is_chosen else ""
        return OptionRow(index, label, description, is_chosen=is_chosen, has_cursor=is_chosen)

    def _describe_terms(self) -> str:
        places = {
            "project": f"in {self.detail.project}",
            "session": "in this session",
            "everywhere": "everywhere",
        }
        place = places[_SCOPES[self._scope_index]]
        return f"A Sayso rule: {place}, {self._lifetime.words}."

    def hints(self) -> Sequence[Hint]:
        hints = [Hint("allow", "grant", "green")]
        if len(self._choices) > 1:
            hints.append(Hint("down", "choose"))
        if self._proposal:
            hints += [Hint("following", "where"), Hint("lasting")]
        return hints

    # Keys

    @property
    def has_options(self) -> bool:
        return True

    def choose(self, index: int) -> None:
        if 0 <= index < len(self._choices):
            self._cursor = index
            self.redraw()

    def do_down(self) -> None:
        self.choose((self._cursor + 1) % len(self._choices))

    def do_up(self) -> None:
        self.choose((self._cursor - 1) % len(self._choices))

    def do_following(self) -> None:
        self._step_scope(1)

    def do_previous(self) -> None:
        self._step_scope(-1)

    def _step_scope(self, steps: int) -> None:
        self._scope_index = (self._scope_index + steps) % len(_SCOPES)
        self.redraw()

    def do_lasting(self) -> None:
        self._lifetime_index = (self._lifetime_index + 1) % len(_LIFETIMES)
        self.redraw()

    def do_allow(self) -> None:
        if not self.confirm("allow"):
            return
        if self._proposal is None:
            self.card.answer(Allow(id=self.request_id, grant=True))
            return
        rule = NewRule(
            match=self._proposal.match,
            pattern=self._proposal.pattern,
            scope=_SCOPES[self._scope_index],
            seconds=self._lifetime.seconds,
        )
        self.card.answer(Allow(id=self.request_id, rule=rule))
