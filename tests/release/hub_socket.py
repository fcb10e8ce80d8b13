"""The socket, spoken as the first release's manual describes it, with none of today's code."""

import json
import socket
from pathlib import Path

_TIMEOUT = 15


def socket_path():
    return Path.home() / ".local/state/sayso/run/hub.sock"


class Connection:
    """One connection to the hub."""

    def __init__(self, opening):
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(_TIMEOUT)
        self._socket.connect(str(socket_path()))
        self._socket.sendall(opening)
        self._received = self._socket.makefile("rb")

    def read_line(self):
        return self._received.readline().decode()

    def read_outcome(self):
        """What a hook call gets next, other than `hold`: a reply, an `again`, or None at the end of file."""
        line = self.read_line()
        while line == "hold\n":
            line = self.read_line()
        if not line:
            return None
        word, argument = line.split()
        if word == "reply":
            return {"reply": json.loads(self._received.read(int(argument)))}
        return {word: argument}

    def close(self):
        self._received.close()
        self._socket.close()


def open_control(command):
    return Connection(b"sayso/1 control\n" + json.dumps(command).encode() + b"\n")


def open_hook(fields, payload):
    header = "\0".join(f"{name}={value}" for name, value in fields.items()).encode()
    body = json.dumps(payload, separators=(",", ":")).encode()
    return Connection(b"sayso/1 hook %d %d\n%s%s" % (len(header), len(body), header, body))


def send(command):
    """The hub's whole reply to one command."""
    connection = open_control(command)
    try:
        return json.loads(connection.read_line())
    finally:
        connection.close()


def call(op, **arguments):
    reply = send({"op": op, **arguments})
    assert reply["ok"], reply
    return reply["result"]
