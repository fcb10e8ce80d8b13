"""What the user can choose from, for one part of a request."""

from typing import NamedTuple

from sayso.policy.rules.model import Match


class Proposal(NamedTuple):
    """A rule that is still to get its scope."""

    match: Match
    pattern: str
    visits: str | None = None


class Choice(NamedTuple):
    """One way to cover a part of a request. With no proposals, it saves nothing."""

    proposals: tuple[Proposal, ...]
    detail: str = ""


class Row(NamedTuple):
    """The choices for one part, from narrow to wide."""

    choices: tuple[Choice, ...]
    default: int
