"""A risk label. It stands apart from the code that finds risks, which views do not load."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Risk:
    label: str
    why: str  # One short sentence that names the culprit.
