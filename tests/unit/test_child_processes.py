"""What real child processes say about an agent's calls."""

import os
import subprocess
import time

import pytest

from sayso.agents.kit import child_processes
from sayso.agents.tools import Tools
from sayso.core.events import Event, Kind, Source
from sayso.system import processes


def inferred(command, made_at, now, *, may_be_over=True):
    made = Event(Kind.CALL_MADE, made_at, Source.HOOK, call=Tools().call("1", "Bash", {"command": command}))
    agent = processes.identify(os.getpid())
    return [
        event.kind for event in child_processes.infer([made], agent, now, ["Bash"], may_be_over=may_be_over)
    ]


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
def test_a_command_runs_only_if_a_child_runs_just_that(argv, command, runs):
    before = time.time() - 1
    with subprocess.Popen(argv, stdin=subprocess.PIPE):
        assert inferred(command, before, time.time()) == [Kind.CALL_STARTED] * runs
        assert inferred(command, time.time() + 5, time.time()) == []


def test_a_call_with_no_word_and_no_child_fades():
    now = time.time() + 5
    assert inferred("make", now, now + 100) == []
    assert inferred("make", now, now + 200) == [Kind.INTERRUPTED]
    assert inferred("make", now, now + 200, may_be_over=False) == []
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE):
        assert inferred("make", now - 10, now + 200) == []
