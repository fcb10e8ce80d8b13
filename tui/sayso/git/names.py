"""File names on the socket, which carries only Unicode. Each byte that is not UTF-8 is written as `\\xNN`."""

import os
import re

_ESCAPED_BYTE = re.compile(rb"\\x([89a-f][0-9a-f])")


def to_text(path: str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


def from_text(text: str) -> list[str]:
    """The names that the text may stand for, since a name may also hold such an escape as it is."""
    plain = text.encode(errors="replace")
    unescaped = _ESCAPED_BYTE.sub(lambda found: bytes([int(found[1], 16)]), plain)
    return [os.fsdecode(name) for name in dict.fromkeys((plain, unescaped))]
