"""Comments on a diff, from the screen to a real agent's model."""

import pytest

from sayso.core.events import Facts
from sayso.hub.messages import paste
from sayso.system import processes
from tests.agents.steps import Say
from tests.support.changes import edited_cart
from tests.support.waiting import until


def test_comments_of_several_lines_arrive_as_one_message(agent, sayso, tmux):
    edited_cart(agent.project)
    board = sayso.open(tmux)
    agent.start().prompt(Say("Shall I go on?"))
    sayso.wait_session(pane=agent.pane.id, state="waiting")
    board.press("d")
    board.wait_for("item.count")
    board.press("v", "j", "c")
    board.wait_for("Comment on line 8")
    board.type(words := agent.model.script([Say("I will.")]))
    board.press("Enter")
    board.wait_for("s send")
    board.press("s")
    board.wait_for("enter send")
    board.press("Enter")
    board.wait_for("Message to shop arrived", timeout=40)
    assert agent.model.received(f"Comment: {words}")
    assert agent.model.received("cart.py, line 8:")
    agent.pane.wait_for("I will.")


@pytest.mark.parametrize(
    "opening",
    ["Look:\n> a quote\n", "Look: " + "word " * 130, "".join(f"Point {number}\n" for number in range(30))],
    ids=["a row with a mark", "many rows", "many lines"],
)
def test_a_pasted_message_is_sent_though_its_start_cannot_be_read(agent, opening):
    agent.start().pane.resize(80, 24)
    facts = Facts(pane=agent.pane.id, tmux=str(agent.tmux.socket), process=processes.identify(agent.pid))
    words = agent.model.script([Say("I will.")])
    until(lambda: not paste.obstacle(agent.name, facts))
    paste.paste(agent.name, facts, opening + words)
    assert paste.submit(agent.name, facts, opening + words) == ""
    until(lambda: agent.model.received(words), 30, agent.pane.text)
