"""The text of a settings file in any format: its encoding, its lines, and errors at a place in it."""

import codecs
import re

LINE_END = re.compile(r"\r\n|\n|\r")


class ContentError(Exception):
    """The content cannot be used. The message gives a place and never quotes a value, which may be a key."""

    @classmethod
    def at(cls, text: str, offset: int, cause: str) -> "ContentError":
        lines = LINE_END.split(text[:offset])
        return cls(f"line {len(lines)}, column {len(lines[-1]) + 1}: {cause}")


def decode(data: bytes) -> str:
    """The text without its byte order mark."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        raise ContentError("is UTF-32; save it as UTF-8")
    # In UTF-16, an ASCII character is two bytes of which one is zero.
    starts_like_utf16 = data[:2].count(0) == 1
    if starts_like_utf16 or data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise ContentError("is UTF-16; save it as UTF-8")
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        valid = data[: error.start].decode()
        raise ContentError.at(valid, len(valid), "not valid UTF-8; save the file as UTF-8") from None


def encode_like(original: bytes | None, text: str) -> bytes:
    """The text as UTF-8, with a byte order mark if the original had one."""
    if original and original.startswith(codecs.BOM_UTF8):
        return codecs.BOM_UTF8 + text.encode()
    return text.encode()


def newline_of(text: str) -> str:
    """The line ending that the text uses first."""
    match = LINE_END.search(text)
    return match[0] if match else "\n"


def line_start(text: str, offset: int) -> int:
    return max(text.rfind("\n", 0, offset), text.rfind("\r", 0, offset)) + 1


def next_line_start(text: str, offset: int) -> int:
    match = LINE_END.search(text, offset)
    return match.end() if match else len(text)
