"""A card must show what the agent will really do, however the model spells the call."""

import subprocess
import time

import pytest

from sayso.agents import AGENTS
from sayso.agents.dsh import requests
from sayso.agents.kit import child_processes
from sayso.agents.tools import Tools
from sayso.core.actions import Replacement
from sayso.core.events import Event, Kind, Source
from sayso.hub.requests.risk_assessment import risks_of
from sayso.system import processes
from tests.support.waiting import until


def pi_labels(**tool_input):
    """The risk labels of a request by pi to write a file."""
    call = {"tool": "write", "input": {"content": "", **tool_input}}
    ask = AGENTS["pi"].read_request({"cwd": "/srv/shop", "call": call})
    return {risk.label for risk in risks_of(ask, "/srv/shop")}


@pytest.mark.parametrize("path", ["@/etc/hosts", "file:///etc/hosts", "@file://localhost/etc/%68osts"])
def test_each_of_pis_spellings_of_a_path_gets_the_same_labels(path):
    expected = pi_labels(path="/etc/hosts")
    assert expected
    assert pi_labels(path=path) == expected


def test_a_second_path_hides_nothing():
    assert pi_labels(path="/etc/hosts", file_path="notes.txt") == {"unparsed", *pi_labels(path="/etc/hosts")}


def test_a_second_form_of_change_hides_nothing():
    tool_input = {"file_path": "a", "content": "", "old_string": "x", "new_string": "y"}
    action = Tools().action("Edit", tool_input)
    assert action.unparsed
    assert action.arguments == tool_input


def test_dshs_editor_shows_what_its_command_uses():
    tool_input = {"command": "str_replace", "path": "a", "file_text": "", "old_str": "x", "new_str": "y"}
    ask = requests.read("approval", {"id": "1", "tool": "str_replace_editor", "arguments": tool_input})
    assert ask.action.changes[0].replacements == (Replacement("x", "y"),)


def test_a_very_long_command_is_seen_to_start():
    command = f"cat; echo {'x' * 1100}"
    call = Tools().call("1", "Bash", {"command": command})
    made = Event(Kind.CALL_MADE, time.time() - 2, Source.HOOK, call=call)
    argv = ["sh", "-c", f"sh -c '{command}' >/dev/null; true"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE) as agent:
        process = processes.identify(agent.pid)
        (event,) = until(
            lambda: list(child_processes.infer([made], process, time.time(), ["Bash"], may_be_over=False))
        )
    assert event.kind is Kind.CALL_STARTED
