"""The socket protocol's constants and errors. It imports nothing, so that clients start quickly."""

GREETING = b"sayso/1"
CONTROL = GREETING + b" control\n"
BRIDGE = GREETING + b" bridge\n"
PROBE = b'{"sayso_probe":"'  # how the payload of a test call starts
HOLD = b"hold\n"
MOVING = b'{"moving":true}\n'

PING_INTERVAL = 2.0
SILENCE_TIMEOUT = 6.0  # then a view gives its hub up. The hub waits twice as long for a view

MAX_GREETING = 64
MAX_HEADER = 64 * 1024
MAX_PAYLOAD = 16 * 1024 * 1024
MAX_COMMAND = 4 * 1024 * 1024
MAX_REPLY = 128 * 1024 * 1024
MAX_CONNECTIONS = 2000


class UserError(Exception):
    """Sayso would not or could not do it. The message is for the user."""


class OtherVersion(UserError):
    """The hub said something that this client cannot read."""

    def __init__(self) -> None:
        super().__init__("the running Sayso is another version; restart it")


class AlreadyRunning(Exception):
    """Another hub owns the socket."""


def reply(output: bytes) -> bytes:
    return b"reply %d\n%s" % (len(output), output)


def again(token: str) -> bytes:
    return f"again {token}\n".encode()
