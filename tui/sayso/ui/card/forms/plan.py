"""A plan to approve or send back."""

from collections.abc import Iterator, Sequence

from sayso.core.request import Offer
from sayso.protocol.commands import Allow, Deny
from sayso.ui.card.forms.base import HAND_BACK, Form
from sayso.ui.render import blocks
from sayso.ui.render.lines import Line
from sayso.ui.widgets.hints import Hint


class PlanForm(Form):
    def lines(self, width: int) -> Iterator[Line]:
        return blocks.render(self.detail.blocks, width, self.card.model.palette)

    def hints(self) -> Sequence[Hint]:
        offers = self.card.request.offers
        return [
            Hint("allow", "approve", "green"),
            *[Hint("always", "approve, accept edits", "green")] * (Offer.ACCEPT_EDITS in offers),
            Hint("deny", "keep planning", "red"),
            *[Hint("reason", "feedback")] * (Offer.REASON in offers),
            HAND_BACK,
        ]

    def do_allow(self) -> None:
        self.card.answer(Allow(id=self.card.request.id))

    def do_always(self) -> None:
        self.card.answer(Allow(id=self.card.request.id, accept_edits=True))

    def do_reason(self) -> None:
        self.card.ask_text(
            "What should change?",
            "keep planning",
            lambda text: self.card.answer(Deny(id=self.card.request.id, reason=text)),
        )
