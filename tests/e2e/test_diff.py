"""The diff screen in real tmux: the zoom, sixteen colours, and a session on another host."""

import re

import pytest

from sayso.client import blocking
from tests.support.changes import edited_cart
from tests.support.waiting import until


@pytest.fixture
def agent(fake):
    agent = fake()
    edited_cart(agent.cwd)
    return agent


def open_diff(pane, agent):
    agent.tell("SessionStart")
    pane.wait_for("shop")
    pane.press("d")
    pane.wait_for("item.count")


@pytest.fixture
def side_pane(sayso, tmux, agent):
    pane = sayso.open(tmux, size=(160, 30))
    tmux.run("split-window", "-hd", "-l", "115", "-t", pane.id, "cat")
    open_diff(pane, agent)
    pane.wait_for("z zoom")
    return pane


def is_zoomed(pane):
    return pane.format("window_zoomed_flag") == "1"


@pytest.mark.parametrize("key", ["z", "Escape", "C-c"])
def test_a_side_pane_zooms_until_the_same_key_or_leaving(side_pane, key):
    side_pane.press("z")
    side_pane.wait_for("z unzoom")
    side_pane.wait_for("1 file")
    assert is_zoomed(side_pane)
    side_pane.press(key)
    until(lambda: not is_zoomed(side_pane), describe=side_pane.text)


def test_a_zoom_that_the_user_made_stays(side_pane, tmux):
    side_pane.press("z")
    side_pane.wait_for("z unzoom")
    tmux.run("resize-pane", "-Z", "-t", side_pane.id)
    side_pane.wait_for("z zoom")
    tmux.run("resize-pane", "-Z", "-t", side_pane.id)
    side_pane.wait_for("1 file")
    side_pane.press("Escape")
    side_pane.wait_for("quit")
    side_pane.press("q")
    assert side_pane.wait_exit() == 0
    assert is_zoomed(side_pane)


def test_a_pane_that_is_alone_offers_no_zoom(sayso, tmux, agent):
    pane = sayso.open(tmux, size=(70, 20))
    open_diff(pane, agent)
    pane.press("z")
    assert "z zoom" not in pane.wait_for("already fills its window")


def test_with_sixteen_colours_the_numbers_mark_a_changed_line(sayso, tmux, agent):
    pane = sayso.open(tmux, env={"TERM": "xterm", "COLORTERM": ""})
    open_diff(pane, agent)
    reversed_texts = re.findall(r"\x1b\[7m(?:\x1b\[\d+m)*([^\x1b]+)", pane.text(ansi=True))
    assert [text.split() for text in reversed_texts] == [["8", "-"], ["8", "+"]]


def test_a_session_on_another_host_is_read_and_commented_on(far, fake, sayso, tmux):
    with far.there():
        agent = fake(project="api")
        edited_cart(agent.cwd)
    pane = sayso.open(tmux, "--ssh", "box")
    until(lambda: any(host["up"] for host in blocking.call("status")["hosts"]), 60)
    agent.env |= {"TMUX": f"{tmux.socket},1,0", "TMUX_PANE": "%99"}
    with far.there():
        agent.tell("UserPromptSubmit")
    pane.wait_for("box:api")
    pane.press("d")
    pane.wait_for("item.count")
    pane.press("j", "c")
    pane.wait_for("Comment on line 8")
    pane.type("Is count ever 0?")
    pane.press("Enter")
    pane.wait_for("s send")
    pane.press("s")
    pane.wait_for("1 comment to box:api")
    pane.press("Enter")
    pane.wait_for("Comments queued")
    (message,) = blocking.call("status")["messages"]
    assert message["text"].endswith("item.count for item in items)\nComment: Is count ever 0?")

    far.cable.cut()
    screen = pane.wait_for("Cannot read the changes: the link to box is down", timeout=30)
    assert "item.count" in screen
