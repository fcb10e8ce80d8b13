"""The state of the phone channels, as views are told it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class PhoneView:
    """One phone channel. It is connecting while it neither works nor has a problem."""

    name: str
    is_working: bool = False
    problem: str = ""  # with its cure
