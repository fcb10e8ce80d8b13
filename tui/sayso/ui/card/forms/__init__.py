"""What a card shows and takes, for each kind of request. The card itself owns the queue and the key guard."""

from sayso.protocol.results import RequestDetail
from sayso.ui.card.forms.base import Card, Form
from sayso.ui.card.forms.plan import PlanForm
from sayso.ui.card.forms.questions import QuestionsForm
from sayso.ui.card.forms.tool import ToolForm


def form_for(card: Card, detail: RequestDetail) -> Form:
    if detail.questions:
        return QuestionsForm(card, detail)
    if card.request.kind == "plan":
        return PlanForm(card, detail)
    return ToolForm(card, detail)
