"""Whether a new request gets a card, or is dealt with at once."""

from dataclasses import dataclass

from sayso.config.schema import Config
from sayso.core.actions import Dialog
from sayso.core.modes import Mode
from sayso.core.request import Decision, Ending, Prompt, Request
from sayso.hub.requests.gate_endings import GateEndings
from sayso.hub.settings.rulebook import Rulebook
from sayso.policy.rules import Query

_NOBODY_TO_ASK = "no person would have been asked"


@dataclass(frozen=True, slots=True)
class ShowCard:
    """A person is asked."""

    why: str


@dataclass(frozen=True, slots=True)
class LetPass:
    """It never reaches the board or the log. It may repeat the ending of an earlier request."""

    why: str
    ending: Ending | None = None
    notice: str = ""  # for the user, where silence would look like a fault
    rules: tuple[str, ...] = ()  # those that let it pass the gate


@dataclass(frozen=True, slots=True)
class RuleAnswer:
    """Saved rules decide it."""

    decision: Decision
    rules: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class HandBack:
    """The agent is left to ask by itself."""

    why: str


Verdict = ShowCard | LetPass | RuleAnswer | HandBack


class Triage:
    """Judges each new request by the agent's mode, the rules, and what was just done at the gate."""

    def __init__(self, rulebook: Rulebook) -> None:
        self._rulebook = rulebook
        self._gate_endings = GateEndings()

    def judge(
        self, request: Request, query: Query | None, config: Config, reason_to_show_prompt: str = ""
    ) -> Verdict:
        ask = request.ask
        mode = config.mode(request.session.agent)
        gate_ending = self._gate_endings.take(request)
        if ask.at_gate:
            if mode is not Mode.GATE:
                return LetPass("the gate is off for this agent")
            return self._judge_at_gate(request, query, config)
        if mode in (Mode.OFF, Mode.WATCH):
            return HandBack("Sayso only watches this agent")

        answer = self.by_rules(query)
        if answer and not answer.decision.allow:
            return answer
        # One call never gives two cards.
        if gate_ending and gate_ending.decision:
            return LetPass("it was just allowed at the gate", gate_ending)
        if gate_ending:
            return LetPass("its card at the gate got no answer")
        if answer:
            return answer

        if ask.prompt is Prompt.NONE:
            return HandBack(_NOBODY_TO_ASK)
        if isinstance(ask.action, Dialog):
            return HandBack("only the agent's own pane can answer it")
        if reason_to_show_prompt:
            return HandBack(reason_to_show_prompt)
        if ask.forced:
            return ShowCard("the agent may have a rule of its own to ask, which no rule of Sayso's overrides")
        return ShowCard("the agent asks, and no rule answers")

    def _judge_at_gate(self, request: Request, query: Query | None, config: Config) -> Verdict:
        if answer := self.by_rules(query):
            # The gate can only object.
            return LetPass("a rule allows it", rules=answer.rules) if answer.decision.allow else answer
        if request.ask.prompt is Prompt.NONE:
            return LetPass(_NOBODY_TO_ASK)
        if config.gate == "all":
            return ShowCard("the gate holds all commands")
        if request.risks:
            return ShowCard("the gate holds risky commands")
        return LetPass("the gate holds only risky commands")

    def by_rules(self, query: Query | None) -> RuleAnswer | None:
        rules = self._rulebook.decide(query) if query else ()
        if not rules:
            return None
        rule_ids = tuple(rule.id for rule in rules)
        if rules[0].effect == "allow":
            return RuleAnswer(Decision(allow=True), rule_ids)
        reason = f"The user has a rule to {rules[0].describe()}."
        return RuleAnswer(Decision(allow=False, reason=reason), rule_ids)

    def on_ending(self, ending: Ending) -> None:
        self._gate_endings.note(ending)
