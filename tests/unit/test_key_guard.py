"""The guard's table, on timed sequences of keys: deliberate ones, and typing into the wrong pane."""

import random

import pytest

from sayso.ui.key_guard import ACTED, DOUBLED, PAUSE, TYPING_PAUSE, KeyGuard, Pending, Stroke

STROKES = {
    **dict.fromkeys("ynxh", Stroke.ANSWER),
    **dict.fromkeys("rea", Stroke.OPEN),
    **dict.fromkeys("jk?123456789\n\t", Stroke.OTHER),
    "g": Stroke.ACT,
    "↓": Stroke.ARROW,
}
SENTENCES = [
    "run any tests",
    "yes do it now",
    "no",
    "any luck",
    "hey",
    "go on",
    "kay",
    "jay",
    "explain y",
    "x = 1",
    "hg push",
    "nnn",
    "is it y or n",
]


def counted(*presses):
    """The answers that count, of presses given as (key, seconds since the one before)."""
    now = 0.0
    guard = KeyGuard(lambda: now)
    answers = []
    for key, gap in presses:
        now += gap
        guard.press(key, STROKES.get(key, Stroke.TEXT), now)
        if (guard.may_answer or guard.state is ACTED) and key != "↓":
            answer = 2 * key if guard.state is DOUBLED else key
            guard.hold(Pending(lambda answer=answer: answers.append(answer), lambda: None))
    now += PAUSE + 0.001
    guard.count_if_due()
    return answers


def typed(text, gap, after=10):
    return [(key, gap if index else after) for index, key in enumerate(text)]


# Deliberate


@pytest.mark.parametrize("pace", [0.5, 0.55, 0.7, 0.8, 1, 2.9, 3.1, 10])
@pytest.mark.parametrize("keys", ["yyyyyyyy", "ynynhxyy"])
def test_steady_presses_all_count(keys, pace):
    assert counted(*typed(keys, pace)) == list(keys)


def test_an_uneven_hand_loses_none():
    chance = random.Random(0)
    presses = [(chance.choice("yn"), 0.5 + chance.uniform(-0.08, 0.5)) for _ in range(500)]
    assert counted(*presses) == [key for key, _ in presses]


@pytest.mark.parametrize("gap", [0.06, 0.15, 0.39])
def test_a_double_press_is_one_answer(gap):
    assert counted(*typed("yy", gap), ("y", 0.5)) == ["yy", "y"]


def test_a_form_takes_an_answer_straight_away():
    assert counted(*typed("ay", 0.15)) == ["y"]


def test_scrolling_with_arrows_neither_delays_nor_cancels():
    assert counted(*typed("↓↓↓y↓", 0.05)) == ["y"]


def test_an_act_needs_no_pause_next_to_keys_that_move():
    assert counted(*typed("jjgjg↓", 0.1)) == ["g", "g"]


def test_one_slip_does_not_lock_out_steady_presses():
    assert counted(*typed("uyyy", 0.55)) == ["y", "y"]


def test_an_answer_waits_for_the_whole_pause():
    now = 0.0
    answers = []
    guard = KeyGuard(lambda: now)
    guard.press("y", Stroke.ANSWER, now)
    guard.hold(Pending(lambda: answers.append("y"), lambda: None))
    for now in (PAUSE - 0.01, PAUSE, PAUSE + 1):
        guard.count_if_due()
        assert answers == (["y"] if now >= PAUSE else [])


# The wrong pane


@pytest.mark.parametrize("gap", [0.001, 0.06, 0.12, 0.25, 0.39])
@pytest.mark.parametrize("ending", ["", "\n"])
@pytest.mark.parametrize("sentence", SENTENCES)
def test_a_sentence_answers_nothing(sentence, ending, gap):
    assert counted(*typed(sentence + ending, gap)) == []


@pytest.mark.parametrize("after", [0.5, 1, 2])
@pytest.mark.parametrize("sentence", SENTENCES)
def test_a_sentence_right_after_some_answers_adds_none(sentence, after):
    assert counted(*typed("yyy", 0.6), *typed(sentence, 0.12, after)) == ["y", "y", "y"]


@pytest.mark.parametrize("first", "abcdefhijklmnopqrstuvwxyz0123456789")
def test_any_first_letter_with_enter_after_it(first):
    assert counted(*typed(f"{first}\n", 0.2)) == []


def test_a_gap_between_words_does_not_end_typing():
    assert counted(*typed("is it ", 0.1), ("y", TYPING_PAUSE - 0.1)) == []
    assert counted(*typed("is it ", 0.1), ("y", TYPING_PAUSE + 0.1)) == ["y"]


@pytest.mark.parametrize("rate", [0.015, 0.033, 0.09])
@pytest.mark.parametrize(("delay", "answers"), [(0.25, []), (0.39, []), (0.5, ["y"]), (0.66, ["y"])])
def test_the_repeats_of_a_held_key_answer_nothing(delay, answers, rate):
    # Until its repeats begin, a held key looks like any press.
    assert counted(("y", 10), *typed(50 * "y", rate, after=delay)) == answers


def test_a_paste_without_brackets_is_no_double_press():
    assert counted(*typed("yy", 0.001)) == []
