"""Saved rules, and which of them answer a call."""

from sayso.policy.rules.decision import decide
from sayso.policy.rules.model import Effect, Match, Query, Rule
from sayso.policy.rules.proposals import propose
from sayso.policy.rules.validation import check

__all__ = ["Effect", "Match", "Query", "Rule", "check", "decide", "propose"]
