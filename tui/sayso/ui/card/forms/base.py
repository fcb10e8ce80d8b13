"""The two sides of a card: the form, and what the card does for it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from sayso.protocol.commands import Allow, Deny, Release
from sayso.protocol.results import RequestDetail
from sayso.protocol.snapshot import RequestView
from sayso.ui.model import Model
from sayso.ui.render.lines import Line
from sayso.ui.widgets.hints import Hint

# These send an answer or lead to one, so they count only when pressed alone and after a pause.
GUARDED = frozenset({"allow", "deny", "reason", "stop", "always", "edit", "hand_back"})


class Card(Protocol):
    request: RequestView

    @property
    def model(self) -> Model: ...
    def answer(self, command: Allow | Deny | Release) -> None: ...
    def remark(self, text: str) -> None: ...
    def show_form(self, form: "Form", *, fresh: bool = True) -> None: ...
    def ask_text(self, prompt: str, verb: str, then: Callable[[str], None], value: str = "") -> None: ...
    def edit_command(self, command: str) -> None: ...


class Form:
    """An action runs `do_<action>`, if `hints` offers it or it is not a guarded one."""

    def __init__(self, card: Card, detail: RequestDetail) -> None:
        self.card = card
        self.detail = detail
        self.parent: Form | None = None  # where Esc leads
        self.confirming = ""

    def lines(self, width: int) -> Iterable[Line]:
        raise NotImplementedError

    def hints(self) -> Sequence[Hint]:
        raise NotImplementedError

    @property
    def has_options(self) -> bool:
        """Whether the number keys pick, and up and down move a cursor."""
        return False

    def choose(self, index: int) -> None:
        """A number key or a click picked an option."""

    def redraw(self) -> None:
        self.card.show_form(self, fresh=False)

    def is_confirmed(self, action: str) -> bool:
        """On a risky request, an allowing key counts only when it is pressed a second time."""
        if not self.detail.risks or self.confirming == action:
            return True
        self.confirming = action
        self.card.remark(f"Risky. Press {self.card.model.keymap.shown(action)} again to allow.")
        return False

    def do_deny(self) -> None:
        self.card.answer(Deny(id=self.card.request.id))

    def do_hand_back(self) -> None:
        self.card.answer(Release(id=self.card.request.id))


ALLOW = Hint("allow", colour="green")
DENY = Hint("deny", colour="red")
HAND_BACK = Hint("hand_back")
