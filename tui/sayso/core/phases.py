"""A request's life, as one table. Only the board applies it.

    NEW ──▶ HELD ──────────────────▶ OVER
              ├──▶ RELEASED ──▶ OVER
              └──▶ MOVED

A request leaves HELD exactly once. That is its ending, and its hook then gets an answer or none.
"""

from enum import Enum, auto


class Phase(Enum):
    """Where a request is in its life."""

    NEW = auto()  # decoded, but not on the board
    HELD = auto()  # its hook waits, and Sayso can answer it
    RELEASED = auto()  # Sayso has let go, and the agent's own prompt waits for the user
    MOVED = auto()  # its hook was sent on to the hub that takes over
    OVER = auto()


class Trigger(Enum):
    """What can happen to a request."""

    OPEN = auto()
    ANSWER = auto()  # a person or a rule allowed or denied it
    RELEASE = auto()  # it expired or was handed back, and the agent now asks by itself
    DROP = auto()  # the same, but no prompt follows that Sayso would keep track of
    SETTLE = auto()  # it was answered elsewhere or withdrawn, or its session ended
    MOVE = auto()


TRANSITIONS = {
    (Phase.NEW, Trigger.OPEN): Phase.HELD,
    (Phase.HELD, Trigger.ANSWER): Phase.OVER,
    (Phase.HELD, Trigger.RELEASE): Phase.RELEASED,
    (Phase.HELD, Trigger.DROP): Phase.OVER,
    (Phase.HELD, Trigger.SETTLE): Phase.OVER,
    (Phase.HELD, Trigger.MOVE): Phase.MOVED,
    (Phase.RELEASED, Trigger.SETTLE): Phase.OVER,
}

# In these, a request waits on a person and blocks its session.
PENDING = frozenset({Phase.HELD, Phase.RELEASED})


class TransitionError(Exception):
    """A bug: something tried what the table rules out, such as a second answer."""


def next_phase(phase: Phase, trigger: Trigger) -> Phase:
    try:
        return TRANSITIONS[phase, trigger]
    except KeyError:
        raise TransitionError(f"{trigger.name} in phase {phase.name}") from None
