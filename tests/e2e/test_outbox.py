"""A message is never pasted where it could reach something else."""

import time

import anyio
import pytest

from sayso.core.events import Facts, Report, SessionKey, Source
from sayso.hub import server
from sayso.system import processes

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(
    ("sessions", "is_moved", "why"),
    [
        (["one", "two"], False, "its pane holds several sessions"),
        (["one"], True, "its pane runs something else"),
    ],
)
async def test_it_is_not_sent(tmux, sessions, is_moved, why):
    agent, other = (tmux.open(["sh", "-c", "printf '❯ '; exec cat"]) for _ in range(2))
    pane = other if is_moved else agent
    pane.wait_for("❯")
    facts = Facts(process=processes.identify(agent.pid), pane=pane.id, tmux=str(tmux.socket))
    async with server.running() as hub:
        for session in sessions:
            hub.intake.ingest(Report(SessionKey("copilot", session), time.time(), Source.HOOK, facts))
        hub.outbox.post(SessionKey("copilot", "one"), "precious words")
        with anyio.fail_after(15):
            await hub.changes.until(lambda: not hub.outbox.views()[0].is_pending)
        assert (hub.outbox.views()[0].state, hub.outbox.views()[0].why) == ("not sent", why)
    assert "precious" not in pane.text()
