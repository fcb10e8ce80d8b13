"""The far end of a link to a host: joins stdin and stdout to this machine's hub, starting one if need be."""

import contextlib
import os
import select
import socket
import subprocess
import sys
import threading
import time

from sayso.client import blocking
from sayso.protocol import wire

_START_TIMEOUT = 20.0
_RETRY_INTERVAL = 0.05
_CHUNK = 64 * 1024
_STDIN = 0
_STDOUT = 1


def _connect() -> socket.socket:
    with contextlib.suppress(blocking.NotRunning):
        return blocking.connect()
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-m", "sayso", "serve", "--linger"]
    subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True, cwd="/")
    deadline = time.monotonic() + _START_TIMEOUT
    while time.monotonic() < deadline:
        with contextlib.suppress(blocking.NotRunning):
            return blocking.connect()
        time.sleep(_RETRY_INTERVAL)
    raise wire.UserError("no hub would start there; `sayso serve` on that machine says why")


def run() -> None:
    """Returns when either side hangs up. The hub does so when the link has gone quiet."""
    hub = _connect()
    hub.settimeout(None)

    def to_hub() -> None:
        with contextlib.suppress(OSError):
            while chunk := os.read(_STDIN, _CHUNK):
                hub.sendall(chunk)
            hub.shutdown(socket.SHUT_RDWR)

    threading.Thread(target=to_hub, daemon=True).start()
    with contextlib.suppress(OSError):
        # A start-up file may have printed half a line.
        _write_all(b"\n" + wire.BRIDGE)
        while chunk := hub.recv(_CHUNK):
            _write_all(chunk)


def _write_all(data: bytes) -> None:
    while data:
        select.select([], [_STDOUT], [])  # sshd may have made it non-blocking
        data = data[os.write(_STDOUT, data) :]
