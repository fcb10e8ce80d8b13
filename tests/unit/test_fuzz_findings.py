"""What the fuzzer found in hooks and transcripts. Its other findings are with their parsers' tests."""

import time

import pytest

from sayso.agents import AGENTS
from sayso.agents.base import HookCall
from sayso.core.actions import Dialog
from sayso.core.events import SessionKey
from sayso.core.usage import Spend, Tokens
from sayso.hub.connections import hook_calls
from sayso.usage import scanner
from sayso.usage.summary import summarise
from tests.support.agent_contracts import COLOUR, CONTRACTS


@pytest.mark.parametrize("at", [b"-1e308", b"0", b"nan", b"inf", b"1e308"])
def test_an_impossible_time_in_a_header_is_now(at):
    before = time.time()
    assert before <= hook_calls.parse_header(b"at=" + at, peer_pid=0).hook.at <= time.time()


def test_a_negative_count_takes_nothing_from_the_sums():
    sound, damaged = Tokens(70, 0, 5), Tokens(10**17, -(10**17), 30)
    spends = [
        ("gemini", Spend(name, 1.0, "/shop", tokens)) for name, tokens in (("a", sound), ("b", damaged))
    ]
    assert summarise(spends, []).total == sound


@pytest.mark.parametrize("path", ["x" * 5000, "/", ".", "/a\0", "/\ud83d"], ids=lambda path: ascii(path[:5]))
def test_a_transcript_with_an_impossible_path_has_no_tokens(path):
    assert {scanner.of_session(SessionKey(name, "s1"), path) for name in AGENTS} == {Tokens()}


@pytest.mark.parametrize("name", ["claude", "zcode"])
def test_two_questions_that_read_the_same_stay_with_the_agent(name):
    event, payload = CONTRACTS[name].requests["question"]
    twins = {**payload, "tool_input": {"questions": [COLOUR, COLOUR]}}
    assert AGENTS[name].decode(HookCall(name, event, True, 0, 1.0, {}), twins)[1].action == Dialog()
