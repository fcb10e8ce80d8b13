"""An interrupt's hook can run after a queued message has started the next turn."""

from itertools import permutations

import pytest

from sayso.core.events import Event, Kind, SessionKey, Source
from sayso.core.session import Session
from sayso.core.session_state import status_of


@pytest.mark.parametrize(("hook_at", "state"), [(100.3, "thinking"), (105.0, "idle")])
def test_only_a_later_interrupt_ends_the_next_turn(hook_at, state):
    events = [
        Event(Kind.INTERRUPTED, 100.1, Source.TRANSCRIPT),
        Event(Kind.TURN_STARTED, 100.2, Source.TRANSCRIPT),
        Event(Kind.INTERRUPTED, hook_at, Source.HOOK),
    ]
    for order in permutations(events):
        session = Session(SessionKey("claude", "one"), 0.0)
        for event in order:
            session.apply(event)
        assert status_of(session, 106.0).state == state
