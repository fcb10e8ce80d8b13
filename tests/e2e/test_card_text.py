"""What a real terminal shows of a card."""

import re

import pytest


@pytest.mark.parametrize("filler", ["किताबी" * 6, "👍🏽" * 9, "㉈" * 18], ids=["hindi", "skin", "circled"])
def test_characters_that_a_terminal_draws_wider_push_nothing_off_the_row(sayso, tmux, fake, filler):
    agent = fake()
    pane = sayso.open(tmux, size=(40, 20))
    pane.wait_for("quit")
    agent.ask(f"echo {filler};make;deploy")
    pane.wait_for("hand back")
    assert ";make;deploy" in re.sub(r"[\s│]", "", pane.text())
