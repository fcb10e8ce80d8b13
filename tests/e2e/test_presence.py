"""Whether the user is away, and who may know."""

import json
import sys
import time

from sayso.client import blocking
from sayso.config import config_file
from sayso.protocol.commands import GetStatus, IsAway, NoteKey
from sayso.storage import paths
from tests.support.waiting import until

# Writes the first reply to an operation into a file.
ASK = """
import socket, sys
hub = socket.socket(socket.AF_UNIX)
hub.connect(sys.argv[1])
hub.sendall(('sayso/1 control\\n{"op": "%s"}\\n' % sys.argv[2]).encode())
print(hub.makefile().readline(), end="")
"""


def test_keys_at_a_tmux_client_count_even_after_it_detaches(fake, sayso, tmux):
    config_file.save("away_after", "1h")
    pane = tmux.open(["cat"])
    agent = fake()
    agent.env |= {"TMUX": f"{tmux.socket},{tmux.pid},0", "TMUX_PANE": pane.id}
    sayso.serve(watched=False)
    agent.tell("SessionStart")
    sayso.wait_session(pane=pane.id)
    assert blocking.send(IsAway())
    client = tmux.attach(pane)
    assert not blocking.send(IsAway())
    client.detach()
    until(lambda: not tmux.run("list-clients"))
    assert not blocking.send(IsAway())


def test_an_agent_cannot_read_when_the_last_key_was(speak, sayso, home):
    agent = speak("qoder")
    agent.tell("SessionStart")
    sayso.wait_session(pid=agent.process.pid)
    before = time.time()
    blocking.send(NoteKey())
    assert blocking.send(GetStatus()).presence.last_key >= before
    (home / "ask.py").write_text(ASK)
    for op, field in (("status", "result"), ("watch", "snapshot")):
        said = home / op
        agent.run(f"{sys.executable} {home}/ask.py {paths.socket()} {op} >{said}")
        until(lambda said=said: said.exists() and said.read_text().endswith("\n"))
        snapshot = json.loads(said.read_text())[field]
        assert snapshot["sessions"]
        assert snapshot["presence"]["last_key"] == 0
