"""The demo, followed as its guide says, in real tmux."""

import time

import psutil

from sayso.ui.key_guard import PAUSE
from tests.support.waiting import until


def follow(pane, goal, keys_by_text):
    """Press the key for the first text on screen, until the goal shows. New cards are left to wait."""
    keys_by_text = {"hand back": "Escape", **keys_by_text}

    def is_there():
        screen = pane.text()
        if goal in screen:
            return True
        key = next((key for text, key in keys_by_text.items() if text in screen), None)
        if key:
            pane.press(key)
            until(lambda: pane.text() != screen)
            time.sleep(PAUSE)
        return False

    until(is_there, 60, pane.text)


def test_the_guide_leads_through_a_card_a_rule_a_diff_and_a_message(sayso, tmux, home):
    before = set(home.rglob("*"))
    pane = sayso.open(tmux, "demo", size=(90, 30))
    pane.wait_for("1/4 An agent asks")
    sayso.answer("cart.py", "y")
    pane.wait_for("2/4")
    follow(pane, "$ npm test", {"hand back": "Tab"})
    sayso.answer("$ npm test", "a")
    sayso.answer("y grant", "y")
    pane.wait_for("3/4")
    on_its_row = {f"▌✓ done     {line} Add VAT": "d" for line in "├└"}
    follow(pane, "4/4 Press c", {**on_its_row, "▌✗": "Home", "Move to": "j"})
    follow(pane, "To shop", {"4/4 Press c": "Escape", "4/4 Press m": "m"})
    pane.type("Thanks\r")
    pane.wait_for("sayso hooks enable --all")
    follow(pane, "Got it.", {})

    actors = psutil.Process(pane.pid).children()
    pane.press("C-c")
    assert pane.wait_exit() == 0
    assert actors
    assert not any(actor.is_running() for actor in actors)
    assert set(home.rglob("*")) == before
