"""Which rules answer a call."""

from collections.abc import Iterable

from sayso.policy.rules.coverage import Coverage
from sayso.policy.rules.denial import denying_rule, possibly_denying_rule, script_to_check
from sayso.policy.rules.index import RuleIndex
from sayso.policy.rules.model import Query, Rule


def decide(rules: Iterable[Rule], call: Query, now: float) -> tuple[Rule, ...]:
    """One deny rule, or the allow rules that together cover the call, or nothing."""
    index = indexed(rules)
    script = script_to_check(index, call)
    if rule := denying_rule(index, call, script, now):
        return (rule,)
    if call.risky or not call.may_allow:
        return ()
    if not script.complete:  # A deny rule may match the part of the line that was not read.
        return ()
    coverage = Coverage(index, call, now)
    if possibly_denying_rule(index, call, script, now):
        coverage = coverage.as_first_release()
    return tuple(dict.fromkeys(coverage.of_call()))


def indexed(rules: Iterable[Rule]) -> RuleIndex:
    return rules if isinstance(rules, RuleIndex) else RuleIndex(rules)
