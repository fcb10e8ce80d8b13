"""How far Sayso takes part in an agent's work."""

from enum import StrEnum, auto


class Mode(StrEnum):
    """What Sayso does for one agent, from nothing to the most."""

    OFF = auto()
    WATCH = auto()
    APPROVE = auto()
    GATE = auto()
