"""What adapters report about tokens and rate limits."""

from typing import NamedTuple


class Tokens(NamedTuple):
    """A count of tokens, by kind."""

    input: int = 0  # without what was read from the cache
    cached: int = 0
    output: int = 0

    @property
    def total(self) -> int:
        return self.input + self.cached + self.output


class Spend(NamedTuple):
    """One message's tokens. Transcripts repeat a message, always with the same id."""

    id: str
    at: float
    folder: str
    tokens: Tokens
    variant: str = ""  # tells apart spends that share an id, as when a gateway gives all its messages one
    may_be_replay: bool = False  # it counts only if every spend with its id is marked so


class Limit(NamedTuple):
    """A quota window, as the agent last reported it in a transcript."""

    at: float
    window_minutes: int
    used_percent: float
    resets_at: float

    @property
    def name(self) -> str:
        hours = self.window_minutes / 60
        return f"{hours / 24:g}-day" if hours >= 24 else f"{hours:g}-hour"
