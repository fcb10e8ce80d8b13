"""Whether a new request gets a card, or is dealt with at once."""

import time
from dataclasses import dataclass

from sayso.config.config_file import Config
from sayso.core.actions import Dialog
from sayso.core.events import SessionKey
from sayso.core.modes import Mode
from sayso.core.request import Decision, Ending, Outcome, Prompt, Request
from sayso.core.session import remember
from sayso.hub.requests.rulebook import Rulebook

# An agent that asks about a call does so right after the gate, or after its own check of the call.
_CARRIES_OVER_FOR = 30.0


@dataclass(frozen=True, slots=True)
class Hold:
    """It gets a card."""


@dataclass(frozen=True, slots=True)
class Pass:
    """It is no request of its own, and leaves no record. It may repeat the ending of an earlier one."""

    ending: Ending | None = None


@dataclass(frozen=True, slots=True)
class Answer:
    decision: Decision
    rules: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class HandBack:
    why: str


class Triage:
    def __init__(self, rulebook: Rulebook) -> None:
        self._rulebook = rulebook
        self._gated: dict[tuple[SessionKey, str, str], tuple[float, Ending]] = {}

    def judge(
        self, request: Request, config: Config, *, not_hidden: str = ""
    ) -> Hold | Pass | Answer | HandBack:
        """`not_hidden` is the reason, if there is one, to let the agent's own prompt show at once."""
        ask, mode = request.ask, config.mode(request.session.agent)
        ended_at, at_gate = self._gated.pop(_call_key(request), (0.0, None))
        if ask.at_gate:
            return self._at_gate(request, config) if mode is Mode.GATE else Pass()
        if mode in (Mode.OFF, Mode.WATCH):
            return HandBack("Sayso only watches this agent")
        answer = self.by_rules(request)
        if (
            at_gate
            and time.monotonic() - ended_at < _CARRIES_OVER_FOR
            and (not answer or answer.decision.allow)
        ):
            # One call never gives two cards.
            return Pass(at_gate if at_gate.decision else None)
        if answer:
            return answer
        if ask.prompt is Prompt.NONE:
            return HandBack("no person would have been asked")
        if isinstance(ask.action, Dialog):
            return HandBack("only the agent's own pane can answer it")
        return HandBack(not_hidden) if not_hidden else Hold()

    def _at_gate(self, request: Request, config: Config) -> Hold | Pass | Answer:
        answer = self.by_rules(request)
        if answer and not answer.decision.allow:
            return answer
        wanted = config.gate == "all" or request.risks
        return Hold() if wanted and not answer and request.ask.prompt is not Prompt.NONE else Pass()

    def by_rules(self, request: Request) -> Answer | None:
        found = self._rulebook.decide(request.for_rules) if request.for_rules else ()
        if not found:
            return None
        allow = found[0].effect == "allow"
        reason = "" if allow else f"The user has a rule to {found[0].describe()}."
        return Answer(Decision(allow, reason), tuple(rule.id for rule in found))

    def note(self, ending: Ending) -> None:
        """Remember what a person did at the gate, in case the agent now asks about the same call."""
        carries = ending.outcome in (Outcome.ALLOWED, Outcome.EXPIRED, Outcome.HANDED_BACK)
        if ending.request.ask.at_gate and carries and ending.by != "rule":
            remember(self._gated, _call_key(ending.request), (time.monotonic(), ending))


def _call_key(request: Request) -> tuple[SessionKey, str, str]:
    return request.session, request.ask.subagent, request.ask.call.fingerprint
