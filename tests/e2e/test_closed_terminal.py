"""A view whose terminal has closed, with no SIGHUP."""

import contextlib
import signal

import pytest

from sayso.storage import fault_log, paths
from tests.support.sayso import PROGRAM, is_running
from tests.support.terminal import Terminal
from tests.support.waiting import until


def ignore_hang_ups():
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])


def assert_ends(terminal):
    until(lambda: terminal.process.poll() is not None, 30)
    assert terminal.process.returncode == 0
    assert not fault_log.read()


@pytest.mark.parametrize("how", ["plain", "ignoring SIGHUP", "stalled"])
def test_the_owner_ends_and_hands_back_a_hidden_prompt(fake, how):
    agent = fake("qwen")
    prepare = ignore_hang_ups if how == "ignoring SIGHUP" else None
    with contextlib.closing(Terminal([PROGRAM], preexec_fn=prepare)) as terminal:
        terminal.wait_for("quit")
        until(is_running, 30)
        hook = agent.ask("make-it", tool="run_shell_command")
        terminal.wait_for("make-it")
        if how == "stalled":
            terminal.stall()
        terminal.hang_up()
        assert_ends(terminal)
    assert hook.output() is None
    assert not paths.socket().exists()


def test_a_terminal_that_closes_before_the_first_frame_is_noticed():
    with contextlib.closing(Terminal([PROGRAM], preexec_fn=ignore_hang_ups)) as terminal:
        until(lambda: terminal.output, 30)
        terminal.hang_up()
        until(lambda: terminal.process.poll() is not None, 30)
    assert not paths.socket().exists()


@pytest.mark.parametrize("args", [(), ("popup", "--here"), ("pet",)])
def test_an_attached_view_ends_and_leaves_the_hub_running(fake, sayso, args):
    agent = fake()
    sayso.serve(watched=False)
    hook = agent.ask("make-it")
    sayso.wait_requests(1)
    with contextlib.closing(Terminal([PROGRAM, *args])) as terminal:
        terminal.wait_for("make-it")
        terminal.hang_up()
        assert_ends(terminal)
    assert hook.waiting
