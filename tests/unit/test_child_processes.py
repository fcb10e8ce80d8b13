"""Inferring the starts and ends of calls from real child processes."""

import os
import time

import pytest

from sayso.agents.kit import child_processes
from sayso.agents.tools import Tools
from sayso.core.events import Event, Kind, Source
from sayso.system import processes
from tests.support.stand_in import stand_in


def inferred(command, made_at, now, *, may_be_over=True):
    made = Event(Kind.CALL_MADE, made_at, Source.HOOK, call=Tools().call("1", "Bash", {"command": command}))
    agent = processes.identify(os.getpid())
    events = child_processes.infer([made], agent, now, ["Bash"], may_be_over=may_be_over)
    return [event.kind for event in events]


@pytest.mark.parametrize(
    ("argv", "command", "runs"),
    [
        (["grep", "two words"], "grep 'two words'", True),
        (["sh", "-c", "cat | sort"], "cat | sort", True),
        (["sh", "-c", "true && eval 'cat '\"'-'\"'' && true"], "cat '-'", True),
        (["grep", "make"], "make", False),
        (["sh", "-c", "cat - ; true"], "cat", False),
    ],
)
def test_a_call_has_started_only_if_a_newer_child_runs_its_exact_command(argv, command, runs):
    before = time.time() - 1
    expected = [Kind.CALL_STARTED] if runs else []
    with stand_in(argv):
        assert inferred(command, before, time.time()) == expected
        assert inferred(command, time.time() + 5, time.time()) == []


def test_an_old_call_with_no_child_is_taken_as_interrupted():
    now = time.time() + 5
    assert inferred("make", now, now + 100) == []
    assert inferred("make", now, now + 200) == [Kind.INTERRUPTED]
    assert inferred("make", now, now + 200, may_be_over=False) == []
    with stand_in():
        assert inferred("make", now - 10, now + 200) == []
