"""A stand-in for a later release's hub: today's, behind a proxy that adds fields to all that it sends."""

import contextlib
import json
import socket
import threading

from tests.release.comparing import with_unknown_fields

_HOOK = b"sayso/1 hook"


class Proxy:
    """Takes connections at `path`, and passes them on to the hub at `target`."""

    def __init__(self, path, target):
        path.parent.mkdir(parents=True, mode=0o700)
        self._target = str(target)
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(str(path))
        self._listener.listen()
        self._sockets = [self._listener]
        _in_background(self._accept)

    def _accept(self):
        while True:
            client = self._listener.accept()[0]
            hub = socket.socket(socket.AF_UNIX)
            self._sockets += [client, hub]
            hub.connect(self._target)
            is_hook = client.recv(len(_HOOK), socket.MSG_PEEK | socket.MSG_WAITALL) == _HOOK
            _in_background(_pass_bytes, client, hub)
            _in_background(_pass_bytes if is_hook else _pass_replies, hub, client)

    def close(self):
        for end in self._sockets:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()


def _in_background(function, *args):
    def run():
        with contextlib.suppress(OSError):
            function(*args)

    threading.Thread(target=run, daemon=True).start()


def _pass_bytes(source, sink):
    while chunk := source.recv(1 << 16):
        sink.sendall(chunk)
    sink.shutdown(socket.SHUT_WR)


def _pass_replies(hub, client):
    with hub.makefile("rb") as lines:
        for line in lines:
            client.sendall(json.dumps(with_unknown_fields(json.loads(line))).encode() + b"\n")
    client.shutdown(socket.SHUT_WR)
