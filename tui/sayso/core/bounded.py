"""Dictionaries that cannot grow without limit."""

from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


def remember(recent: dict[K, V], key: K, value: V, limit: int = 256) -> None:
    """Store a value, forgetting the oldest once there are too many."""
    recent[key] = value
    if len(recent) > limit:
        del recent[next(iter(recent))]
