"""Comments on a diff, from the screen to a real agent's model."""

from tests.agents.steps import Say
from tests.support.changes import edited_cart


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
