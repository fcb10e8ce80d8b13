"""From a view's message to a decision. Only what the request offers is accepted."""

import time

from sayso.core import jsonio
from sayso.core.actions import Questions
from sayso.core.jsonio import Json, text
from sayso.core.request import Decision, Offer, Request
from sayso.hub.requests.risk_assessment import resolve
from sayso.policy import rules
from sayso.policy.rules import Rule
from sayso.protocol.wire import UserError


def _wants(request: Request, message: Json, key: str, offer: Offer) -> bool:
    if message.get(key) and offer not in request.offers:
        raise UserError(f"this request does not take {key!r}")
    return bool(message.get(key))


def edited_command(request: Request, message: Json) -> str | None:
    if "command" in message and not text(message, "command").strip():
        raise UserError("the command is empty")
    return text(message, "command") if _wants(request, message, "command", Offer.EDIT) else None


def allowing(request: Request, message: Json) -> Decision:
    if message.get("grant") and request.ask.grant is None:
        raise UserError("the agent suggests no grant for this request")
    return Decision(
        allow=True,
        command=edited_command(request, message),
        answers=_answers(request, message),
        grant=bool(message.get("grant")),
        accept_edits=_wants(request, message, "accept_edits", Offer.ACCEPT_EDITS),
    )


def denying(request: Request, message: Json) -> Decision:
    if not request.ask.can_deny and Offer.STOP not in request.offers:
        raise UserError("the agent takes no denial of this request; release it")
    # Where stopping the turn is the agent's only way to refuse, that is what a denial does.
    stop = _wants(request, message, "stop", Offer.STOP) or not request.ask.can_deny
    return Decision(allow=False, reason=text(message, "reason"), stop=stop)


def _answers(request: Request, message: Json) -> tuple[tuple[str, ...], ...]:
    action, given = request.ask.action, message.get("answers")
    if not isinstance(action, Questions):
        return ()
    if not isinstance(given, list) or len(given) != len(action.questions):
        raise UserError("this request is a question: answer it on its card, or deny or release it")
    for question, chosen in zip(action.questions, given, strict=True):
        if not isinstance(chosen, list) or not all(isinstance(item, str) for item in chosen):
            raise UserError("each answer is a list of texts")
        strays = set(chosen) - {option.label for option in question.options}
        if (len(chosen) > 1 and not question.multiple) or (strays and not question.own_words):
            raise UserError("an answer is not one that its question takes")
    return tuple(map(tuple, given))


def rule(request: Request, message: Json) -> Rule | None:
    """The rule to save along with an allow: one of those that were proposed for this request."""
    wanted = jsonio.table(message, "rule")
    if not wanted:
        return None
    proposed = rules.propose(request.for_rules) if request.for_rules else []
    choice = next((each for each in proposed if each == (wanted.get("match"), wanted.get("pattern"))), None)
    scope, lasts = text(wanted, "scope"), jsonio.number(wanted, "seconds")
    if choice is None or scope not in ("session", "project", "everywhere"):
        raise UserError("that rule was not proposed for this request")
    return Rule(
        "",
        "allow",
        *choice,
        project=resolve(request.project) if scope == "project" else None,
        session=str(request.session) if scope == "session" else None,
        expires=time.time() + lasts if lasts > 0 else None,
    )
