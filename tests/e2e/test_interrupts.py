"""An interrupt's key goes only to an agent that is seen to work, and only once."""

import os
import sys
import time

import anyio
import pytest

from sayso.core.events import Event, Facts, Kind, Report, SessionKey, Source
from sayso.hub import server
from sayso.protocol.wire import UserError
from sayso.system import processes

pytestmark = pytest.mark.anyio

AT_WORK = "Working (esc to interrupt)\r\n› "
DIALOG = "› Fix it\r\nWorking (esc to interrupt)\r\nRun this?\r\n› 1. Yes"
# Shows its first argument, and its second after an Escape. It keeps every key that it gets.
AGENT = """
import os, sys, tty
tty.setraw(0)
os.write(1, sys.argv[1].encode())
with open("keys", "ab", buffering=0) as keys:
    while key := os.read(0, 1):
        keys.write(key)
        if key == b"\\x1b":
            os.write(1, b"\\x1b[2J\\x1b[H" + sys.argv[2].encode())
"""


class Agent:
    def __init__(self, tmux, home, screen=AT_WORK, then="› ", name="codex"):
        self.key = SessionKey(name, "one")
        self.pane = tmux.open([sys.executable, "-c", AGENT, screen, then], cwd=home)
        self.pane.wait_for("›")
        self.facts = Facts(
            process=processes.identify(self.pane.pid), pane=self.pane.id, tmux=str(tmux.socket)
        )
        self._keys = home / "keys"

    def tell(self, hub, kind):
        event = Event(kind, time.time(), Source.HOOK)
        hub.intake.ingest(Report(self.key, event.at, Source.HOOK, self.facts, [event]))

    async def interrupt(self, hub):
        """Returns the refusal, if there is one."""
        try:
            await hub.dispatcher.run(
                {"op": "interrupt", "agent": self.key.agent, "session_id": "one"}, os.getpid()
            )
        except UserError as error:
            return str(error)
        return None

    async def keys(self):
        """All that it got before a mark that is sent now."""
        self.pane.paste("$")
        with anyio.fail_after(15):
            while not (self._keys.exists() and self._keys.read_bytes().endswith(b"$")):
                await anyio.sleep(0.02)
        return self._keys.read_bytes().removesuffix(b"$")


@pytest.mark.parametrize(
    ("screen", "last_event", "why"),
    [
        (AT_WORK, Kind.REPLIED, "it is not at work"),
        (AT_WORK, Kind.PROMPT_SHOWN, "a dialog is open; answer that first"),
        (DIALOG, Kind.THOUGHT, "its pane shows a dialog or a draft"),
        (AT_WORK + "half a thought", Kind.THOUGHT, "its pane shows a dialog or a draft"),
        ("› ", Kind.THOUGHT, "its pane does not show it at work"),
        (
            "esc to interrupt" + "\r\noutput" * 12 + "\r\n› ",
            Kind.THOUGHT,
            "its pane does not show it at work",
        ),
    ],
)
async def test_no_key_without_evidence_from_both_the_board_and_the_pane(tmux, home, screen, last_event, why):
    agent = Agent(tmux, home, screen)
    async with server.running() as hub:
        agent.tell(hub, Kind.TURN_STARTED)
        agent.tell(hub, last_event)
        assert await agent.interrupt(hub) == why
    assert await agent.keys() == b""


async def test_no_key_in_copy_mode_or_to_another_program(tmux, home):
    agent = Agent(tmux, home)
    async with server.running() as hub:
        agent.tell(hub, Kind.TURN_STARTED)
        tmux.run("copy-mode", "-t", agent.pane.id)
        assert await agent.interrupt(hub) == "its pane is in copy mode"
        agent.facts.process = processes.identify(tmux.open(["cat"]).pid)
        agent.tell(hub, Kind.THOUGHT)
        assert await agent.interrupt(hub) == "its pane runs something else"
    assert await agent.keys() == b""


@pytest.mark.parametrize(
    ("name", "why"), [("devin", "no safe way to interrupt Devin"), ("pi", "`sayso hooks disable pi`")]
)
async def test_no_key_to_an_agent_whose_key_is_not_known(tmux, home, name, why):
    agent = Agent(tmux, home, name=name)
    async with server.running() as hub:
        agent.tell(hub, Kind.TURN_STARTED)
        assert why in await agent.interrupt(hub)
    assert await agent.keys() == b""


async def test_a_repeated_command_sends_one_key_and_leaves_a_draft_of_the_users(tmux, home):
    agent = Agent(tmux, home, then="› typed just now")
    agent.facts.message = "Fix it"
    outcomes = set()

    async def interrupt():
        outcomes.add(await agent.interrupt(hub))

    async with server.running() as hub:
        agent.tell(hub, Kind.TURN_STARTED)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(interrupt)
            tasks.start_soon(interrupt)
        assert outcomes == {None, "it is already being interrupted"}
        assert hub.board.status(hub.board.sessions[agent.key]).activity == "interrupted"
        assert await agent.interrupt(hub) == "it is not at work"
    assert await agent.keys() == b"\x1b"


async def test_a_repeat_does_not_stop_the_turn_of_a_queued_message(tmux, home, monkeypatch):
    monkeypatch.setattr("sayso.hub.messages.interrupts._REPEAT_WITHIN", 600)
    agent = Agent(tmux, home)
    async with server.running() as hub:
        agent.tell(hub, Kind.TURN_STARTED)
        assert await agent.interrupt(hub) is None
        agent.tell(hub, Kind.TURN_STARTED)
        assert "a moment ago" in await agent.interrupt(hub)
    assert await agent.keys() == b"\x1b"


async def test_half_a_reply_is_not_called_done(tmux, home):
    agent = Agent(tmux, home)
    async with server.running() as hub:
        agent.tell(hub, Kind.TURN_STARTED)
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(agent.interrupt, hub)
            with anyio.fail_after(15):
                while "Working" in agent.pane.text():
                    await anyio.sleep(0)
            agent.tell(hub, Kind.REPLIED)
        assert hub.board.status(hub.board.sessions[agent.key]).activity == "interrupted"


async def test_an_agent_that_works_on_is_not_called_interrupted(tmux, home, monkeypatch):
    monkeypatch.setattr("sayso.hub.messages.interrupts._STOP_TIMEOUT", 1)
    agent = Agent(tmux, home, then=AT_WORK)
    async with server.running() as hub:
        agent.tell(hub, Kind.TURN_STARTED)
        assert await agent.interrupt(hub) == "it has not stopped yet; look at its pane"
        assert hub.board.status(hub.board.sessions[agent.key]).state == "thinking"
    assert await agent.keys() == b"\x1b"
