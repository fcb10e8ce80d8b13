"""Summing tokens by day, agent and project."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from sayso.core.usage import Limit, Spend, Tokens


@dataclass(frozen=True, slots=True)
class Usage:
    """The sums of many spends, and each agent's latest limits."""

    total: Tokens
    days: dict[str, Tokens]  # oldest first
    agents: dict[str, Tokens]  # largest first
    projects: dict[str, Tokens]  # largest first
    limits: list[tuple[str, Limit]]


def add(counts: Iterable[Tokens]) -> Tokens:
    columns = zip(*counts, strict=True)
    return Tokens(*map(sum, columns))


def summarise(
    spends: Iterable[tuple[str, Spend]], limits: Iterable[tuple[str, Limit]], since: float = 0
) -> Usage:
    """Each spend and each limit comes with the name of its agent."""
    unique = _without_copies(spends, since)
    by_day: dict[str, list[Tokens]] = defaultdict(list)
    by_agent: dict[str, list[Tokens]] = defaultdict(list)
    by_project: dict[str, list[Tokens]] = defaultdict(list)
    for agent, spend in unique:
        by_day[_day(spend.at)].append(spend.tokens)
        by_agent[agent].append(spend.tokens)
        by_project[spend.folder].append(spend.tokens)
    return Usage(
        total=add(spend.tokens for _, spend in unique),
        days={day: add(by_day[day]) for day in sorted(by_day)},
        agents=_largest_first(by_agent),
        projects=_largest_first(by_project),
        limits=_latest(limits),
    )


def _without_copies(spends: Iterable[tuple[str, Spend]], since: float) -> list[tuple[str, Spend]]:
    """Of the copies of one message, the largest counts."""
    largest: dict[tuple[str, str, str, bool], tuple[str, Spend]] = {}
    original_ids = set()
    for agent, spend in spends:
        if min(spend.tokens) < 0:
            continue  # a damaged record must not take from the sums
        if not spend.may_be_replay:
            original_ids.add((agent, spend.id))
        key = agent, spend.id, spend.variant, spend.may_be_replay
        _, known = largest.setdefault(key, (agent, spend))
        if spend.tokens.total > known.tokens.total:
            largest[key] = agent, spend

    unique = []
    for agent, spend in largest.values():
        is_replay = spend.may_be_replay and (agent, spend.id) in original_ids
        if spend.at >= since and not is_replay:
            unique.append((agent, spend))
    return unique


def _latest(limits: Iterable[tuple[str, Limit]]) -> list[tuple[str, Limit]]:
    """The last report of each quota window. Limits sort by their time."""
    latest = {(agent, limit.window_minutes): limit for agent, limit in sorted(limits)}
    return [(agent, limit) for (agent, _), limit in sorted(latest.items())]


def _day(at: float) -> str:
    try:
        return date.fromtimestamp(at).isoformat()
    except (ValueError, OverflowError, OSError):
        return date.fromtimestamp(0).isoformat()


def _largest_first(groups: dict[str, list[Tokens]]) -> dict[str, Tokens]:
    sums = {name: add(counts) for name, counts in groups.items()}
    largest_first = sorted(sums, key=lambda name: sums[name].total, reverse=True)
    return {name: sums[name] for name in largest_first}
