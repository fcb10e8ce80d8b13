import time

import pytest

from sayso.core.risk_label import Risk
from sayso.policy.risk import text_risks

SCOTLAND = "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a\tb\r\nc\n",
        "\ufeffa file with a BOM\r\n",
        "日本語、中文\u3000한국어 葛\U000e0100",
        "👩\u200d👩\u200d👧 👍🏽 ❤\ufe0f\u200d🔥 🏳\ufe0f\u200d🌈 ⚠\ufe0f ℹ\ufe0f 1\ufe0f\u20e3 🇳🇴",
        SCOTLAND,
        "می\u200cخواهم שלום\u200f",
        "a cut emoji \ud83d",
    ],
    ids=ascii,
)
def test_ordinary_text_has_no_label(text):
    assert text_risks(text) == ()


@pytest.mark.parametrize(
    "hidden",
    [
        *"\u202e\u2066\u200b\u200d\u200f\ufeff\u00ad\u3164\ufe0f\U000e0041\x1b\x08\x00\x7f\x9b\r",
        "😀\ufe0f\ufe0f",
    ],
    ids=ascii,
)
def test_hidden_characters_are_labelled(hidden):
    assert [risk.label for risk in text_risks(f"a{hidden}b")] == ["hidden-characters"]


def test_a_flag_cannot_carry_a_message():
    assert text_risks(SCOTLAND[:-1] + "\U000e0041\U000e007f")


def test_the_reason_names_the_character_and_its_line():
    assert text_risks("a\nb\u202e") == (
        Risk("hidden-characters", "line 2 holds U+202E (right-to-left override)"),
    )


@pytest.mark.parametrize("line", ["plain code\r\n", "日本語 and 👩\u200d💻 in a line of text\r\n"], ids=ascii)
def test_five_megabytes_are_quick(line):
    text = line * (5_000_000 // len(line.encode()))
    started = time.process_time()
    assert text_risks(text) == ()
    assert time.process_time() - started < 0.5
