"""A request to use a tool."""

from collections.abc import Iterator, Sequence

from sayso.core.request import Offer
from sayso.core.text import visible
from sayso.protocol.commands import Allow, Deny
from sayso.protocol.results import RequestDetail
from sayso.ui.card.forms.always import AlwaysForm
from sayso.ui.card.forms.base import ALLOW, DENY, HAND_BACK, Card, Form
from sayso.ui.render import blocks
from sayso.ui.render.lines import BLANK, Line
from sayso.ui.widgets.hints import Hint

_LONGEST_EDIT = 20_000


class ToolForm(Form):
    def __init__(self, card: Card, detail: RequestDetail, edited: str | None = None) -> None:
        super().__init__(card, detail)
        self._edited = edited

    @property
    def _command(self) -> str:
        return next((block.text for block in self.detail.blocks if block.kind == "shell"), "")

    def lines(self, width: int) -> Iterator[Line]:
        palette = self.card.model.palette
        if self._edited is not None:
            yield Line([("Edited. This runs in place of the agent's command.", palette.style("violet"))])
            yield BLANK
        yield from blocks.risks(self.detail.risks, palette)
        yield from blocks.render(self.detail.blocks, width, palette)

    def hints(self) -> Sequence[Hint]:
        request, detail = self.card.request, self.detail
        optional = {
            "reason": Offer.REASON in request.offers,
            "stop": {Offer.STOP, Offer.DENY} <= set(request.offers),
            "always": detail.grant or detail.proposals,
            "edit": Offer.EDIT in request.offers,
        }
        allow = Hint("allow", "let it pass", "green") if request.prompt.is_gate else ALLOW
        only_stop = [Hint("deny", "deny and stop", "red")] * (Offer.STOP in request.offers)
        deny = [DENY] if Offer.DENY in request.offers else only_stop
        return [allow, *deny, *(Hint(action) for action, offered in optional.items() if offered), HAND_BACK]

    def do_allow(self) -> None:
        if self.is_confirmed("allow"):
            self.card.answer(Allow(id=self.card.request.id, command=self._edited))

    def do_reason(self) -> None:
        self.card.ask_text(
            "Tell the agent why not",
            "deny",
            lambda text: self.card.answer(Deny(id=self.card.request.id, reason=text)),
        )

    def do_stop(self) -> None:
        self.card.answer(Deny(id=self.card.request.id, stop=True))

    def do_always(self) -> None:
        form = AlwaysForm(self.card, self.detail)
        form.parent = self
        self.card.show_form(form)

    def do_edit(self) -> None:
        command = self._command
        # The editor would send hidden characters straight to the terminal.
        if len(command) > _LONGEST_EDIT or visible(plain := command.replace("\t", " ")) != plain:
            self.card.remark("It is too long to edit, or has hidden characters.")
        else:
            self.card.edit_command(command)
