"""Copilot takes a turn out of its transcript when it is stopped before any output."""

import json

from sayso.agents import AGENTS
from sayso.core.events import Event, Kind
from sayso.hub.polling.transcript_tail import TranscriptTail

FIRST_TURN = [("user.message", 1), ("assistant.message", 2)]


def last_kind_after_rewrite(home, before, after):
    path = home / "events.jsonl"
    tail = TranscriptTail(AGENTS["copilot"], str(path))
    for lines in (before, after):
        records = ({"type": kind, "timestamp": f"2020-01-01T00:00:0{second}Z"} for kind, second in lines)
        draft = home / "draft"
        draft.write_text("".join(json.dumps(record) + "\n" for record in records))
        draft.replace(path)
        found = tail.read_new()
    return [item.kind for item in found if isinstance(item, Event)][-1]


def test_a_turn_that_vanishes_was_interrupted(home):
    assert last_kind_after_rewrite(home, [*FIRST_TURN, ("user.message", 3)], FIRST_TURN) is Kind.INTERRUPTED


def test_a_rewrite_that_keeps_the_turn_or_has_a_new_one_ends_nothing(home):
    before = [*FIRST_TURN, ("user.message", 3)]
    assert last_kind_after_rewrite(home, before, before) is Kind.TURN_STARTED
    assert last_kind_after_rewrite(home, before, [*FIRST_TURN, ("user.message", 4)]) is Kind.TURN_STARTED
