"""Keys around a popup's closing, with a real tmux client over a pane that records what it gets."""

import time

from sayso.ui.key_guard import PAUSE
from tests.support.sayso import PROGRAM
from tests.support.waiting import until


def test_a_key_too_many_does_not_reach_the_pane_beneath(fake, sayso, tmux):
    agent = fake()
    sayso.serve()
    beneath = tmux.open(["cat"])
    client = tmux.attach(beneath)
    hook = agent.ask("make-in-a-popup")
    sayso.wait_requests(1)
    tmux.run("run-shell", "-b", f"{PROGRAM} popup --client {client.format('client_name')}")
    until(lambda: b"make-in-a-popup" in client.output, 30)

    def press_steadily():
        client.type("y")
        time.sleep(PAUSE + 0.15)

    until(lambda: press_steadily() or not hook.waiting, 30)
    for _ in range(4):
        press_steadily()
    assert hook.decision() == {"behavior": "allow"}
    assert b"Nothing else is waiting" in client.output
    tmux.wait_for_jobs()
    client.type("closed\r")
    assert "y" not in beneath.wait_for("closed")
