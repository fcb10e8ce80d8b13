"""Saved rules, and which of them answer a call."""

from sayso.policy.rules.decision import decide
from sayso.policy.rules.explanation import explain, near_miss
from sayso.policy.rules.index import RuleIndex
from sayso.policy.rules.model import Effect, Match, Query, Rule
from sayso.policy.rules.proposals import action_pattern, default_grant, offer, propose
from sayso.policy.rules.validation import check

__all__ = [
    "Effect",
    "Match",
    "Query",
    "Rule",
    "RuleIndex",
    "action_pattern",
    "check",
    "decide",
    "default_grant",
    "explain",
    "near_miss",
    "offer",
    "propose",
]
