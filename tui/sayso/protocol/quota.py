"""What views are told of rate limits."""

from dataclasses import dataclass

from sayso.core import durations
from sayso.core.typed_json import Number


@dataclass(frozen=True, slots=True)
class QuotaWindow:
    """One period of an agent's rate limit, and how much of it is used."""

    agent: str
    name: str
    used_percent: Number
    resets_at: Number  # wall clock

    def reset_text(self, now: float) -> str:
        left = self.resets_at - now
        return f"resets in {durations.span(max(60, left))}" if left > 0 else "reset since its last use"
