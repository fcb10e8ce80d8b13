"""The rules that would have saved the most cards. Transcripts are read in memory, and nothing is kept."""

import hashlib
import os
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sayso.agents.base import Agent, PastRequest
from sayso.hub.requests.risk_assessment import shell_query
from sayso.policy import rules
from sayso.policy.rules import Query, Rule, RuleIndex
from sayso.policy.rules.choices import Proposal
from sayso.policy.rules.proposals import to_rule
from sayso.protocol.results import Suggestion, Suggestions
from sayso.storage import rules_file
from sayso.storage.accounts import Accounts
from sayso.system import jsonl

_MAX_TRANSCRIPTS = 500
_MAX_REQUESTS = 3000
_MAX_SUGGESTIONS = 20
_MIN_CARDS = 2  # one request shows no habit
_ID_LENGTH = 6

Needs = Counter[frozenset[Rule]]  # how many requests each group of new rules would have answered


class Advice(NamedTuple):
    """The suggestions, and the rule that each stands for, by its id."""

    suggestions: Suggestions
    rules: dict[str, Rule]


def advise(in_force: RuleIndex) -> Advice:
    """It takes seconds, so the hub runs it in a thread."""
    needs = _needs(islice(_past_requests(), _MAX_REQUESTS), in_force)
    best = _best(needs)
    answered = _answered_by(best, needs)
    saved = _cards_by_rule(answered)
    by_id = {_id_of(rule): rule for rule, _ in saved.most_common()}
    items = tuple(
        Suggestion(rule_id, rule.describe(), rules_file.scope(rule), saved[rule])
        for rule_id, rule in by_id.items()
    )
    return Advice(Suggestions(items, cards=needs.total(), cards_saved=answered.total()), by_id)


def _past_requests() -> Iterator[tuple[Agent, PastRequest]]:
    """From the newest transcript back. A resumed or forked session repeats its earlier calls."""
    seen = set()
    for account, path in _newest_transcripts():
        for request in account.past_requests(jsonl.records(path, account.request_markers)):
            if request not in seen and request.command and os.path.isdir(request.cwd):
                seen.add(request)
                yield account, request


def _newest_transcripts() -> list[tuple[Agent, Path]]:
    found = [
        (stamp.modified_at, account, path)
        for account in Accounts().all()
        if account.request_markers
        for path in account.transcripts()
        if (stamp := jsonl.stamp(path))
    ]
    found.sort(key=lambda each: each[0], reverse=True)
    return [(account, path) for _, account, path in found[:_MAX_TRANSCRIPTS]]


def _needs(requests: Iterable[tuple[Agent, PastRequest]], in_force: RuleIndex) -> Needs:
    """For the requests that would still get a card. Those that no rule can answer have the empty group."""
    now = time.time()
    needs: Needs = Counter()
    repeats = Counter((agent, request._replace(id="")) for agent, request in requests)
    for (agent, request), count in repeats.items():
        query = shell_query(
            request.command, request.cwd, request.project, leaves_sandbox=request.leaves_sandbox
        )
        query = replace(query, leaving_is_usual=agent.leaving_sandbox_is_usual)
        if not rules.decide(in_force, query, now):
            needs[_needed(in_force, query, now)] += count
    return needs


def _needed(in_force: RuleIndex, query: Query, now: float) -> frozenset[Rule]:
    """The default grant, with exactly those sets that the line uses."""
    parts = query.line.parts if query.line else ()
    used_sets = {name for part in parts for name in part.sets}
    proposals: list[Proposal] = []
    for row in rules.offer(in_force, query, now):
        widest = row.choices[-1].proposals[0]
        if widest.match != "set":
            proposals += row.choices[row.default].proposals
        elif widest.pattern in used_sets:
            proposals.append(widest)
    return frozenset(to_rule(proposal, query) for proposal in proposals)


def _best(needs: Needs) -> set[Rule]:
    """A line passes only if all its parts do, so a rule is worth little without those beside it."""
    best: set[Rule] = set()
    while True:
        missing: Needs = Counter()
        for group, count in needs.items():
            missing[group - best] += count
        wanted = _cards_by_rule(missing)
        affordable = [
            group
            for group in missing
            if group
            and len(best | group) <= _MAX_SUGGESTIONS
            and all(wanted[rule] >= _MIN_CARDS for rule in group)
        ]
        if not affordable:
            break
        best |= max(affordable, key=lambda group: missing[group] / len(group))
    saved = _cards_by_rule(_answered_by(best, needs))
    return {rule for rule in best if saved[rule] >= _MIN_CARDS}


def _answered_by(chosen: set[Rule], needs: Needs) -> Needs:
    return Counter({group: count for group, count in needs.items() if group and group <= chosen})


def _cards_by_rule(needs: Needs) -> Counter[Rule]:
    cards: Counter[Rule] = Counter()
    for group, count in needs.items():
        for rule in sorted(group, key=Rule.describe):
            cards[rule] += count
    return cards


def _id_of(rule: Rule) -> str:
    """The same at every run."""
    return hashlib.sha256(ascii(rule).encode()).hexdigest()[:_ID_LENGTH]
