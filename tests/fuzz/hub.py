"""Frames and commands on a real hub's socket. None may cause a fault, or touch a bystander's request."""

import contextlib
import json
import re
import secrets
import socket
from pathlib import Path

from sayso.agents import AGENTS
from sayso.agents.kit import status_lines
from sayso.client import blocking
from sayso.config import config_file
from sayso.core import jsonio, typed_json
from sayso.core.modes import Mode
from sayso.protocol import wire
from sayso.protocol.commands import COMMANDS
from sayso.protocol.snapshot import Snapshot
from tests.fuzz import seeds
from tests.support.agent_contracts import CONTRACTS
from tests.support.sayso import Sayso

# These would point the hub at a machine, a process or a tmux server that is not the fuzzer's.
_NEVER_IN_COMMANDS = re.compile(rb"host", re.IGNORECASE)
_NEVER_IN_FRAMES = re.compile(rb"pid=|env\.", re.IGNORECASE)
_PATIENCE = 60
_INPUTS_PER_HUB = 400  # so that the board stays small
_ID = "0a0a0a0a"  # stands for the id of the request that a command is aimed at
_HEADER_WORDS = (b"\0role=listen", b"\0oversize=1", b"\0at=nan", b"\0at=-1e308", b"\0resume=0a0a0a0a,1.0")
_QUOTA = {"session_id": "s1", "rate_limits": {"five_hour": {"used_percentage": 91, "resets_at": 4e9}}}
_SESSION = {"agent": "claude", "session_id": "s1", "session": "claude:s1", "text": "Go on"}
_ARGUMENTS = (
    {"id": _ID, "by": "key", "reason": "No", "stop": True},
    {"id": _ID, "command": "make less", "grant": True},
    {"id": _ID, "answers": [["Red"]]},
    {"id": _ID, "rule": {"match": "command", "pattern": "make", "scope": "session", "seconds": 60}},
    {**_SESSION, "tokens": True, "peek": True},
    {"wait": "10m", "seconds": 60, "own": True, "attended": True},
)


def _frame(header, payload):
    return b"sayso/1 hook %d %d\n%s%s" % (len(header), len(payload), header, payload)


def _header(name, event, asks):
    return f"agent={name}\0event={event}\0role={'ask' if asks else 'tell'}".encode()


class _Connection(contextlib.ExitStack):
    def __init__(self, data):
        super().__init__()
        self._socket = self.enter_context(blocking.connect())
        self._socket.settimeout(_PATIENCE)
        self.replies = self.enter_context(self._socket.makefile("rb"))
        with contextlib.suppress(ConnectionError):
            self._socket.sendall(data)

    def is_held(self):
        """The first word only acknowledges a request."""
        with contextlib.suppress(ConnectionError):
            return [self.replies.readline(), self.replies.readline()] == [wire.HOLD] * 2

    def rest(self, *, hang_up=False):
        with contextlib.suppress(ConnectionError):
            if hang_up:
                self._socket.shutdown(socket.SHUT_WR)
            return self.replies.read()
        return b""


def _call(op, **fields):
    with _Connection(wire.CONTROL + json.dumps({"op": op, **fields}).encode() + b"\n") as connection:
        reply = json.loads(connection.replies.readline())
    assert reply["ok"], reply
    return reply["result"]


def _cards():
    snapshot = typed_json.build(Snapshot, _call("status"))
    for notice in snapshot.notices:
        if "fault" in notice.text:
            error = AssertionError(notice.text)
            error.place = notice.text
            raise error
    return snapshot.requests


class _Rig:
    def __init__(self):
        self._sayso, self._left = Sayso(), 0

    def stop(self):
        if self._sayso.hub and self._sayso.hub.returncode is None:
            self._sayso.hub.kill()
            self._sayso.hub.wait()

    def _start(self):
        self.stop()
        for journal in Path.home().rglob("journal*"):
            journal.unlink()
        self._sayso.serve()
        self._sayso.hub.stdout.close()
        self._left = _INPUTS_PER_HUB

    @contextlib.contextmanager
    def bystander(self):
        """A request that is open throughout, and then gets its own answer."""
        if not self._left:
            self._start()
        # After a finding, the next input gets a new hub.
        left, self._left, token = self._left - 1, 0, secrets.token_hex(8)
        payload = json.dumps({"session_id": "bystander", "tool_name": "Wait", "tool_input": {"for": token}})
        with _Connection(_frame(_header("claude", "PermissionRequest", True), payload.encode())) as hook:
            assert hook.is_held()
            yield
            cards = [card for card in _cards() if card.session_id == "bystander"]
            # A command may set a wait so short that it has run out.
            if (_call("status")["wait"] or _PATIENCE) >= _PATIENCE:
                assert [card.summary for card in cards] == [token]
                _call("deny", id=cards[0].id, reason=token)
                assert token.encode() in hook.rest()
                self._left = left


@contextlib.contextmanager
def serving():
    ssh = Path.home() / "tmp/bin/ssh"
    ssh.write_text('#!/bin/sh\n: > "$0.ran"\nexit 1\n')
    ssh.chmod(0o755)
    for name, agent in AGENTS.items():
        if Mode.GATE in agent.modes:
            config_file.save(name, "gate", "agents")
    rig = _Rig()
    try:
        yield rig
    finally:
        rig.stop()
    assert not ssh.with_suffix(".ran").exists()


def make_frame(chance):
    name, event, asks, payload = seeds.hook(chance)
    if chance.random() < 0.05:
        name, event, asks, payload = "claude", status_lines.EVENT, False, chance.json(_QUOTA)
    header, roll = _header(name, event, asks), chance.random()
    data = _frame(chance.bytes(header, _HEADER_WORDS) if roll < 0.2 else header, seeds.at_home(payload))
    if roll > 0.9:
        greeting, rest = data.split(b"\n", 1)
        data = chance.bytes(greeting + b"\n") + rest
    return make_frame(chance) if _NEVER_IN_FRAMES.search(data) else (data, 0.2 <= roll <= 0.9)


def check_frame(rig, data, is_whole):
    with rig.bystander(), _Connection(data) as hook:
        if not (is_whole and hook.is_held()):
            assert b"reply " not in hook.rest(hang_up=True), "a decision that nobody made"
            return "no card"
        (card,) = (card for card in _cards() if card.session_id != "bystander")
        _call("request", id=card.id)
        _call("session", agent=card.agent, session_id=card.session_id, tokens=True)
        _call("deny", id=card.id)
        output = hook.rest().partition(b"reply ")[2].partition(b"\n")[2]
        assert CONTRACTS[card.agent].verdict(json.loads(output)) == "deny"
        return "cards"


def make_command(chance):
    op = chance.choice([*COMMANDS, *["allow", "deny", "request"] * 4])
    line = chance.json({"op": op, "seq": 1, **chance.choice(_ARGUMENTS)}, chance.choice(_ARGUMENTS))
    kind = chance.choice(("shell", "shell", "question", "plan"))
    return make_command(chance) if _NEVER_IN_COMMANDS.search(line) else (kind, line)


def check_command(rig, kind, line):
    event, payload = CONTRACTS["claude"].requests[kind]
    frame = _frame(_header("claude", event, True), seeds.at_home(json.dumps(payload).encode()))
    with rig.bystander(), _Connection(frame) as hook:
        assert hook.is_held()
        (card,) = (card for card in _cards() if card.session_id != "bystander")
        lines = line.replace(_ID.encode(), card.id.encode()) + b'\n{"op": "counts", "seq": "last"}\n'
        with _Connection(wire.CONTROL + lines) as control:
            replies = [json.loads(each) for each in control.rest(hang_up=True).splitlines()]
        replies = {reply.get("seq") == "last": reply for reply in replies if "ok" in reply}
        output, op = hook.rest(hang_up=True), (jsonio.load_object(line) or {}).get("op")
        for rule in _call("rules")["rules"]:
            _call("revoke", id=rule["id"])
        _cards()
        # A good `watch` is answered by its snapshots, and a bad one by an error.
        is_watching = op == "watch" and False not in replies
        assert True in replies and (False in replies or is_watching), "each command gets one reply"
        assert op != "watch" or is_watching or not replies[False]["ok"]
        done = is_watching or replies[False]["ok"]
        assert (b"reply " in output) == (done and op in ("allow", "deny"))
        assert (b'"behavior":"allow"' in output.partition(b',"updated')[0]) == (done and op == "allow")
        return "done" if done else "refused"
