"""The command of a window that `g` opens."""

import subprocess

import pytest

from sayso.system import remote_shell
from sayso.tmux import attach


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("docker exec -i dev sudo -u me -i", "docker exec -t -i dev sudo -u me -i"),
        ("docker exec -iu me dev", "docker exec -t -iu me dev"),
        ("docker compose exec -T dev", "docker compose exec dev"),
        ("env -i nsenter", "env -i nsenter"),
    ],
)
def test_only_the_engine_is_asked_for_a_terminal(command, expected):
    words = remote_shell.in_terminal(remote_shell.Host("dev", tuple(command.split())), "true")
    assert " ".join(words).startswith(f"{expected} sh ")


def test_a_failure_names_its_place_as_plain_text():
    command = attach.staying_on_failure("a\x1b[2J \\033]0;x\\007", ["false"])
    said = subprocess.run(command, input="\n", capture_output=True, text=True).stdout
    assert "0;x" in said
    assert not {"\x1b", "\x07"} & set(said)
