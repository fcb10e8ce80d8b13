"""Reading and writing Protocol Buffers by field number, for messages whose schema is not published."""

from collections import defaultdict

_VARINT = 0
_LENGTH_DELIMITED = 2
_FIXED_SIZES = {1: 8, 5: 4}  # by wire type
_MAX_VARINT_BYTES = 10


class Message:
    """A message's numbers and byte strings. What follows a damaged field is left out."""

    def __init__(self, data: bytes) -> None:
        self._numbers: dict[int, int] = {}
        self._strings: dict[int, list[bytes]] = defaultdict(list)
        position = 0
        try:
            while position < len(data):
                position = self._read_field(data, position)
        except ValueError:
            pass

    def _read_field(self, data: bytes, position: int) -> int:
        tag, position = _varint(data, position)
        field, wire_type = divmod(tag, 8)
        if wire_type == _VARINT:
            self._numbers[field], position = _varint(data, position)
            return position
        if wire_type == _LENGTH_DELIMITED:
            size, position = _varint(data, position)
            self._strings[field].append(data[position : position + size])
            return position + size
        if wire_type in _FIXED_SIZES:
            return position + _FIXED_SIZES[wire_type]
        raise ValueError("unknown wire type")

    def number(self, field: int) -> int:
        return self._numbers.get(field, 0)

    def string(self, field: int) -> bytes:
        return next(reversed(self._strings[field]), b"")

    def message(self, field: int) -> "Message":
        return Message(self.string(field))

    def messages(self, field: int) -> list["Message"]:
        return [Message(data) for data in self._strings[field]]


def _varint(data: bytes, position: int) -> tuple[int, int]:
    """The value and the position after it. Raises ValueError."""
    value = 0
    for index, byte in enumerate(data[position : position + _MAX_VARINT_BYTES]):
        value |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return value, position + index + 1
    raise ValueError("unfinished number")


def number_field(field: int, value: int) -> bytes:
    """The value is not negative."""
    return _to_varint(field * 8 + _VARINT) + _to_varint(value)


def string_field(field: int, value: bytes) -> bytes:
    return _to_varint(field * 8 + _LENGTH_DELIMITED) + _to_varint(len(value)) + value


def _to_varint(value: int) -> bytes:
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)
