"""What macOS's sockets do differently, simulated."""

import errno
import os
import signal
import socket

import anyio
import pytest

from sayso.hub import listener, server
from sayso.storage import paths
from sayso.system import namespaces
from tests.support.fake_agent import enable

LONG_REPLY = "word " * 40_000 + "Shall I go on?"
SMALL_BUFFER = "hub.setsockopt(_socket.SOL_SOCKET, _socket.SO_SNDBUF, 4096)"


def edit_relay(old, new):
    relay = paths.data_dir() / "relay.py"
    assert old in relay.read_text()
    relay.write_text(relay.read_text().replace(old, new))


@pytest.mark.anyio
@pytest.mark.parametrize("reply", ["Done.", LONG_REPLY], ids=["short", "long"])
async def test_a_status_hook_that_has_closed_is_heard_with_its_process(fake, monkeypatch, reply):
    def refuse(_self):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(socket.socket, "getpeername", refuse)
    monkeypatch.setattr(listener, "peer", lambda _connection: listener.Peer(0, os.geteuid()))
    monkeypatch.setattr(namespaces, "is_out_of_sight", lambda _pid: False)
    agent = fake()
    async with server.running() as hub:
        edit_relay("/proc/", "/no-proc/")
        agent.tell("Stop", last_assistant_message=reply)  # which holds the hub's loop until it has exited
        with anyio.fail_after(60):
            await hub.changes.until(lambda: hub.board.sessions)
        [session] = hub.board.sessions.values()
    assert (session.reply.text, session.facts.process.pid) == (reply, agent.process.pid)


@pytest.mark.parametrize("can_grow", [True, False], ids=["buffer grows", "buffer stays small"])
def test_a_long_event_reaches_a_busy_hub_and_the_agent_does_not_wait(fake, sayso, can_grow):
    enable("claude")
    agent = fake(hooks=False)
    hub = sayso.serve()
    before = "    # What fits in the buffer" if can_grow else "    hub.connect(path)"
    edit_relay(before, f"    {SMALL_BUFFER}\n{before}")
    # With a buffer that grows no child is needed. Otherwise it must outlast a loaded machine's delays.
    edit_relay("BACKGROUND_STALL = 2.0", f"BACKGROUND_STALL = {0 if can_grow else 60}")
    hub.send_signal(signal.SIGSTOP)
    try:
        agent.tell("Stop", last_assistant_message=LONG_REPLY)
    finally:
        hub.send_signal(signal.SIGCONT)
    sayso.wait_session(state="waiting", turn_ended=True, pid=agent.process.pid)
