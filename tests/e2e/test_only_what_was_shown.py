"""A key answers only what the terminal has shown. Sayso runs on a real pty, or in tmux with a real client."""

import contextlib
import signal
import time

import pytest

from sayso.ui import key_guard
from tests.support import asking
from tests.support.sayso import PROGRAM, is_running
from tests.support.terminal import QUERY, Terminal
from tests.support.waiting import until

ALLOW = {"behavior": "allow"}
BEHIND = "the terminal was behind"
UNCONFIRMED = "does not confirm what it shows"
# Longer than the guard's waits before and after a key.
PAUSE = 2 * key_guard.PAUSE + 0.1
SHIFT_F3 = b"\x1b[1;2R"


@pytest.fixture
def on_pty():
    with contextlib.ExitStack() as stack:

        def start(*command, **options):
            return stack.enter_context(contextlib.closing(Terminal(command, **options)))

        yield start


@pytest.fixture
def open_sayso(on_pty):
    def start(*args, ready="quit", **options):
        terminal = on_pty(PROGRAM, *args, **options)
        terminal.wait_for(ready)
        until(is_running, 30)
        return terminal

    return start


def press(terminal, key):
    """After a pause, so that the key guard has nothing against it."""
    time.sleep(PAUSE)
    terminal.send(key)


def press_until(terminal, key, condition):
    """On a busy machine the first press may come before the screen is armed."""

    def has_worked():
        time.sleep(PAUSE)
        if condition():
            return True
        terminal.send(key)
        time.sleep(PAUSE)
        return condition()

    until(has_worked, describe=terminal.text)


def allow(terminal, hook):
    press_until(terminal, b"y", lambda: not hook.waiting)
    assert hook.decision() == ALLOW


def show_and_queue(agent, sayso, terminal):
    first = agent.ask("make-first")
    terminal.wait_for("make-first")
    second = agent.ask("make-second")
    sayso.wait_requests(2)
    terminal.wait_for("of 2")
    return first, second


def test_a_card_that_was_never_sent_is_not_allowed(fake, sayso, open_sayso):
    agent, terminal = fake(), open_sayso()
    first, second = show_and_queue(agent, sayso, terminal)
    terminal.stall()
    sayso.run("deny", sayso.requests()[0]["id"])
    first.output()
    time.sleep(4)  # the notice of its ending gives way to the second card
    for _ in range(2):
        press(terminal, b"y")
    time.sleep(PAUSE)
    assert "$ make-second" not in terminal.text()
    assert second.waiting
    terminal.resume()
    terminal.wait_for(BEHIND)
    assert second.waiting
    allow(terminal, second)


def test_only_the_reply_to_this_cards_query_arms_it(fake, sayso, open_sayso):
    agent, terminal = fake(), open_sayso()
    terminal.answers = False
    first, second = show_and_queue(agent, sayso, terminal)
    earlier_replies = until(lambda: terminal.held)
    terminal.send(b"\t")
    terminal.wait_for("$ make-second")
    terminal.send(earlier_replies + SHIFT_F3 + b"\x1b[9;9R")
    press(terminal, b"y")
    terminal.wait_for(BEHIND)

    # Keys that were typed during a stall arrive together with the replies, on either side of them.
    time.sleep(PAUSE)
    terminal.answers = True
    terminal.send(terminal.held + b"y")
    time.sleep(PAUSE)
    assert second.waiting
    allow(terminal, second)
    assert first.waiting


def test_a_lost_reply_is_asked_for_again_and_an_armed_card_asks_nothing(fake, open_sayso):
    agent, terminal = fake(), open_sayso()
    terminal.answers = False
    hook = agent.ask("rm -rf build")
    until(lambda: terminal.held)
    terminal.answers = True
    press_until(terminal, b"y", lambda: "again to allow" in terminal.text())
    time.sleep(PAUSE)
    terminal.forget()
    until(lambda: terminal.text().count(":") >= 2)  # the countdown goes on
    assert QUERY not in terminal.output
    allow(terminal, hook)


@pytest.mark.parametrize(
    ("command", "key", "shown"),
    [("rm -rf build", b"y", "again to allow"), ("make test", b"a", "from now on")],
)
def test_a_second_step_must_be_shown_too(fake, open_sayso, command, key, shown):
    agent, terminal = fake(), open_sayso()
    hook = asking.ask(agent, command)
    terminal.wait_for("hand back")
    until(lambda: terminal.output.count(QUERY) >= 2)
    terminal.answers = False
    press_until(terminal, key, lambda: shown in terminal.text())
    press(terminal, b"y")
    terminal.wait_for(BEHIND)
    assert hook.waiting


@pytest.mark.parametrize("event", ["resize", "continue", "help"])
def test_a_card_that_is_drawn_anew_must_be_shown_anew(fake, open_sayso, event):
    agent, terminal = fake(), open_sayso()
    hook = agent.ask("make-it")
    terminal.wait_for("make-it")
    time.sleep(PAUSE)
    terminal.answers = False
    if event == "resize":
        terminal.resize((90, 28))
    elif event == "continue":
        terminal.process.send_signal(signal.SIGSTOP)
        terminal.process.send_signal(signal.SIGCONT)
    else:
        terminal.send(b"?")
        terminal.wait_for("On a card")
        terminal.send(b"\x1b")
    until(lambda: terminal.held)
    press(terminal, b"y")
    terminal.wait_for(BEHIND)
    assert hook.waiting


def test_a_change_to_settings_must_be_shown(home, open_sayso):
    (home / ".claude").mkdir()
    settings = home / ".claude" / "settings.json"
    terminal = open_sayso()
    terminal.send(b"s")
    terminal.wait_for("All found agents")
    terminal.answers = False
    terminal.send(b"\r")
    terminal.wait_for("Write this change?")
    press(terminal, b"\r")
    terminal.wait_for(BEHIND)
    assert not settings.exists()
    terminal.answers = True
    press_until(terminal, b"\r", settings.exists)


def test_the_companion_answers_only_what_it_has_shown(fake, open_sayso):
    agent, terminal = fake(), open_sayso("pet", ready="All quiet")
    terminal.answers = False
    hook = agent.ask("make-it")
    terminal.wait_for("make-it")
    for _ in range(2):
        press(terminal, b"y")
    time.sleep(PAUSE)
    assert hook.waiting
    terminal.answers = True
    allow(terminal, hook)


def test_a_terminal_that_never_answers_needs_a_second_press(fake, open_sayso):
    agent, terminal = fake(), open_sayso(answers=False)
    terminal.stall()
    hook = agent.ask("make-it")
    for _ in range(3):
        press(terminal, b"y")
    time.sleep(PAUSE)
    assert hook.waiting, "no number of presses allows what the terminal has not taken"
    terminal.resume()
    press_until(terminal, b"y", lambda: UNCONFIRMED in terminal.text())
    assert hook.waiting
    allow(terminal, hook)


@pytest.mark.parametrize("is_popup", [False, True])
def test_a_stalled_tmux_client_answers_nothing(fake, sayso, tmux, on_pty, is_popup):
    agent, pane = fake(), sayso.open(tmux)
    shown = tmux.open(["cat"]) if is_popup else pane
    client = on_pty("tmux", "-S", tmux.socket, "attach-session", "-t", shown.id)
    until(lambda: client.tty in tmux.run("list-clients"))
    first = agent.ask("make-first")
    sayso.wait_requests(1)
    if is_popup:
        tmux.run("run-shell", "-b", f"{PROGRAM} popup --client {client.tty}")
    client.wait_for("make-first")
    second = agent.ask("make-second")
    sayso.wait_requests(2)
    client.stall()
    for key in (b"\t", b"y", b"y"):
        press(client, key)
    time.sleep(PAUSE)
    assert first.waiting
    assert second.waiting
    client.resume()
    allow(client, second)


def test_a_stalled_tmux_client_holds_up_no_other(fake, sayso, tmux, on_pty):
    agent, pane = fake(), sayso.open(tmux)
    attach = ("tmux", "-S", tmux.socket, "attach-session", "-t", pane.id)
    stalled, healthy = on_pty(*attach), on_pty(*attach)
    for client in (stalled, healthy):
        client.wait_for("quit")
    stalled.stall()
    press(healthy, b"j")
    press(healthy, b"k")
    hook = agent.ask("make-it")
    healthy.wait_for("make-it")
    press(stalled, b"y")
    pane.wait_for("Key ignored")
    assert hook.waiting
    allow(healthy, hook)
