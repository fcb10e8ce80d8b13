"""A risk label. It is kept apart from the code that finds risks, which views do not load."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Risk:
    """A hint that a request deserves a second look."""

    label: str
    why: str  # One short sentence that names the cause.
