"""From a command to a decision. Only what the request offers is accepted; the rest raises UserError."""

from sayso.core.actions import Questions
from sayso.core.request import Decision, Offer, Request
from sayso.protocol.commands import Allow, Deny
from sayso.protocol.wire import UserError


def decision_to_allow(request: Request, command: Allow) -> Decision:
    if command.grant and request.ask.grant is None:
        raise UserError("the agent suggests no grant for this request")
    if command.accept_edits:
        _require_offer(request, Offer.ACCEPT_EDITS, "accept_edits")
    return Decision(
        allow=True,
        command=edited_command(request, command.command),
        answers=_checked_answers(request, command.answers),
        grant=command.grant,
        accept_edits=command.accept_edits,
    )


def decision_to_deny(request: Request, command: Deny) -> Decision:
    can_deny = request.ask.can_deny
    if not can_deny and Offer.STOP not in request.offers:
        raise UserError("the agent takes no denial of this request; release it")
    if command.stop:
        _require_offer(request, Offer.STOP, "stop")
    # Where stopping the turn is the agent's only way to refuse, that is what a denial does.
    return Decision(allow=False, reason=command.reason, stop=command.stop or not can_deny)


def edited_command(request: Request, edited: str | None) -> str | None:
    if edited is None:
        return None
    if not edited.strip():
        raise UserError("the command is empty")
    _require_offer(request, Offer.EDIT, "command")
    return edited


def _require_offer(request: Request, offer: Offer, argument: str) -> None:
    if offer not in request.offers:
        raise UserError(f"this request does not take {argument!r}")


def _checked_answers(
    request: Request, answers: tuple[tuple[str, ...], ...] | None
) -> tuple[tuple[str, ...], ...]:
    action = request.ask.action
    if not isinstance(action, Questions):
        return ()
    if answers is None or len(answers) != len(action.questions):
        raise UserError("this request is a question: answer it on its card, or deny or release it")
    for question, chosen in zip(action.questions, answers, strict=True):
        labels = {option.label for option in question.options}
        has_too_many = len(chosen) > 1 and not question.multiple
        has_unknown = not labels.issuperset(chosen) and not question.own_words
        if has_too_many or has_unknown:
            raise UserError("an answer is not one that its question takes")
    return answers
