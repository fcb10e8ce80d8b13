"""Killing stand-in agents, and finding what is left of them."""

import contextlib
import subprocess

from sayso.storage import sessions_file
from sayso.tmux.server import default_server
from tests.support.waiting import until


def die_in_turn(agent, sayso):
    """Returns its row."""
    agent.tell("UserPromptSubmit", prompt="A secret plan")
    wait_row(sayso, agent.session_id, state="thinking")
    agent.kill()
    return wait_row(sayso, agent.session_id, state="failed", dead=True)


def wait_row(sayso, session_id, timeout=15, **expected):
    def matching():
        wanted = {"session_id": session_id, **expected}
        return next((row for row in sayso.sessions() if wanted.items() <= row.items()), None)

    return until(matching, timeout, lambda: f"expected {expected}, found {sayso.sessions()}")


def stored():
    return {each.session_id: each for each in sessions_file.load(sessions_file.file()).sessions}


def wait_no_death(sayso, session_id):
    """A row leaves before its end is judged. The file shows when that is done, and found no death."""

    def is_judged():
        record = stored().get(session_id)
        return record is None or not record.in_turn

    until(lambda: session_id not in [row["session_id"] for row in sayso.sessions()], 15, sayso.sessions)
    until(is_judged, 15, stored)
    assert session_id not in [row["session_id"] for row in sayso.sessions()]


@contextlib.contextmanager
def ending_default_tmux():
    """For a test in which Sayso starts the scratch home's default server."""
    try:
        yield
    finally:
        subprocess.run(["tmux", "-S", default_server(), "kill-server"], capture_output=True)
