"""Reading input boxes, and what a message becomes before it is pasted."""

import pytest

from sayso.agents import AGENTS
from sayso.agents.kit import input_box
from sayso.hub.messages.paste import as_typed

BORDER = "─" * 20
HISTORY = "❯ An earlier message\n\nIts reply:\n\n* a point\n\n"


@pytest.mark.parametrize(
    ("box", "expected"),
    [
        (f"{BORDER}\n❯\xa0\x1b[7m \x1b[0m\n{BORDER}", ""),
        (f"{BORDER}\n\x1b[1m›\x1b[0m \x1b[2mAsk anything\x1b[0m\n{BORDER}", ""),
        (f"{BORDER}\n› \x1b[38;2;9;9;9mhalf\n{BORDER}", "half"),
        (f"{BORDER}\n❯\n  on its second line\n{BORDER}", "on its second line"),
        (f"{BORDER}\n! \n{BORDER}\n  ! for shell mode", None),
        (f"{BORDER}\n› \x1b[2mAsk anything\x1b[0m\n{BORDER}\n  reverse-i-search:", None),
        ("Proceed?\n❯ 1. Yes\n  2. No", None),
    ],
)
def test_the_draft_is_read_from_the_input_box(box, expected):
    assert input_box.draft(AGENTS["claude"], HISTORY + box) == expected


LONG = "Round each price to cents before the sum,\nand not after it, or the totals will differ."
SCROLLED = "─── ↑ 4 more ───\n  " + LONG.replace("\n", "   ↑\n  ")


@pytest.mark.parametrize(
    ("text", "screen", "expected"),
    [
        (f"First. {LONG}", f"{SCROLLED}\n{BORDER}\n  manual mode on", True),
        ("one\n> two", f"{BORDER}\n❯ one\n  > two  \u200b\n{BORDER}\n  manual mode on", True),
        (LONG, f"{SCROLLED} And more\n{BORDER}", False),
        (LONG, f"❯ {LONG}\n{BORDER}\n❯ \n{BORDER}", False),
        (LONG, f"❯ {LONG}\n{BORDER}\nProceed?\n❯ 1. Yes\n  2. No", False),
        (LONG, f"❯ {LONG}\n{BORDER}\nProceed?\n● 1. Yes\n  2. No", False),
        (LONG, f"❯ {LONG}\n" + "Its reply\n" * 5, False),
        ("on", f"{BORDER}\n❯ \n{BORDER}\n  manual mode on", False),
    ],
)
def test_a_text_is_known_by_its_end_only_in_the_input_box(text, screen, expected):
    assert input_box.ends_with(AGENTS["claude"], screen, text) is expected


@pytest.mark.parametrize("text", ["!rm x", "/clear", "1. yes 2. no"])
def test_a_message_cannot_be_taken_for_a_command_or_a_menu(text):
    assert as_typed(text) == f"Message: {text} "


def test_a_message_cannot_end_its_own_paste():
    assert as_typed("a\x1b[201~\rb\\") == "a\\x1b[201~\\rb\\ "
