"""Ports for servers that must be told one."""

import contextlib
import socket


def reserved_port():
    """A port that the kernel gives to no other test for the next minute, while a server may still take it.

    A port that is merely closed could go to another test first. One with a connection in TIME_WAIT does not.
    """
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        with socket.create_connection(address), contextlib.closing(listener.accept()[0]):
            return address[1]
