"""Telling how Codex was started from its arguments."""

import pytest

from sayso.agents.codex.command_line import CommandLine, Role


@pytest.mark.parametrize(
    ("line", "role"),
    [
        ("", Role.WINDOW),
        ("-C app-server", Role.WINDOW),
        ("--profile review resume --last", Role.WINDOW),
        ("-- exec", Role.WINDOW),
        ("-m big --search exec hello", Role.HEADLESS),
        ("--model=big e", Role.HEADLESS),
        ("exec app-server", Role.HEADLESS),
        ("-c a=b app-server --listen unix://", Role.SERVER),
        ("agents --no-daemon", Role.OVERVIEW),
        ("queue --thread one --message hello", Role.OTHER),
    ],
)
def test_the_subcommand_is_the_first_word_that_is_no_option_or_value(line, role):
    assert CommandLine(tuple(line.split())).role is role
