"""What a button holds: 128 random bits, after a mark that is the same for every run of one hub."""

import functools
import re
import secrets
import socket
from pathlib import Path

from sayso.storage import paths

_SHAPE = re.compile(r"[0-9a-f]{8}-[\w-]{22}", re.ASCII)


@functools.cache
def _own_mark() -> str:
    return paths.checksum(Path(socket.gethostname(), *paths.socket().parts[1:]))


def new() -> str:
    return f"{_own_mark()}-{secrets.token_urlsafe(16)}"


def is_another_hubs(token: str) -> bool:
    return _SHAPE.fullmatch(token) is not None and not token.startswith(_own_mark())
