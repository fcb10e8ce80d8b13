"""The arguments that start an agent with a first message."""

import pytest

from sayso.agents import AGENTS


@pytest.mark.parametrize(
    ("agent", "message", "arguments"),
    [
        ("claude", "fix the tests", ["--", "fix the tests"]),
        ("claude", "update", ["--", "update "]),
        ("codex", "--help is wrong", ["--", " --help is wrong"]),
        ("pi", "@alice says so", ["--", " @alice says so"]),
        ("gemini", "-p", ["--prompt-interactive=-p"]),
        ("copilot", "login", ["--interactive=login"]),
        ("workbuddy", "fix the tests", None),
    ],
)
def test_a_message_stays_a_message(agent, message, arguments):
    assert AGENTS[agent].start_arguments(message) == arguments


def test_a_message_that_no_argument_can_hold_is_refused():
    with pytest.raises(ValueError, match="NUL"):
        AGENTS["claude"].start_arguments("a\0b")
