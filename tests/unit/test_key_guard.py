"""When a key counts, and how long it waits for the next."""

import pytest

from sayso.ui.key_guard import ATTENTION, SETTLING, TYPING_PAUSE, KeyGuard


def look_ahead(guard, *strokes):
    for key, at in strokes:
        guard.note_key(key, at)
    return guard.look_ahead()


@pytest.fixture
def reading():
    guard = KeyGuard()
    guard.note_key("y", 99.9)
    guard.note_attention(100.0)
    return guard


def test_a_key_out_of_the_blue_waits_for_as_long_as_a_typist_could_take():
    assert look_ahead(KeyGuard(), ("y", 100.0)) == SETTLING


def test_a_reader_is_answered_at_once(reading):
    assert look_ahead(reading, ("y", 101.0)) < 0.02


def test_attention_lapses(reading):
    assert look_ahead(reading, ("y", 100.1 + ATTENTION)) == SETTLING


def test_any_other_key_ends_attention(reading):
    assert look_ahead(reading, ("escape", 100.5), ("y", 101.0)) == SETTLING


def test_what_may_be_a_held_key_waits_for_its_next_repeat(reading):
    assert 0.1 < look_ahead(reading, ("y", 100.4)) < SETTLING


def test_a_tab_in_the_middle_of_typing_is_no_attention():
    guard = KeyGuard()
    guard.note_typing(99.0)
    guard.note_attention(100.0)
    assert look_ahead(guard, ("n", 101.0)) == SETTLING


@pytest.mark.parametrize(("gap", "alone"), [(SETTLING + 0.1, False), (TYPING_PAUSE + 0.1, True)])
def test_a_gap_between_words_does_not_end_typing(gap, alone):
    guard = KeyGuard()
    guard.note_key("space", 100.0)
    guard.note_typing(100.0)
    guard.note_key("y", 100.0 + gap)
    assert guard.is_alone(100.0 + gap) is alone
