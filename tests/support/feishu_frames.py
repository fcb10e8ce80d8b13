"""The stand-in's side of Feishu's WebSocket. It shares no code with Sayso's, and forgives nothing."""

import io
import itertools
import queue
import secrets

from websockets.exceptions import ConnectionClosed

NUMBERS = {1: "SeqID", 2: "LogID", 3: "service", 4: "method"}
STRINGS = {6: "payload_encoding", 7: "payload_type", 8: "payload", 9: "LogIDNew"}
HEADERS = 5
SERVICE = 33554678

_sequence = itertools.count(1)


def _varint(value):
    rest, low = divmod(value, 128)
    if rest:
        return bytes([low + 128]) + _varint(rest)
    return bytes([low])


def _delimited(field, data):
    return _varint(field << 3 | 2) + _varint(len(data)) + data


def pack(frame):
    data = b"".join(_varint(field << 3) + _varint(frame[name]) for field, name in NUMBERS.items())
    for key, value in frame["headers"].items():
        data += _delimited(HEADERS, _delimited(1, key.encode()) + _delimited(2, value.encode()))
    return data + b"".join(_delimited(field, frame[name]) for field, name in STRINGS.items() if name in frame)


def _read_varint(stream):
    (byte,) = stream.read(1)
    if byte < 128:
        return byte
    return byte - 128 + 128 * _read_varint(stream)


def _fields(data):
    stream = io.BytesIO(data)
    while stream.tell() < len(data):
        tag = _read_varint(stream)
        value = _read_varint(stream)
        if tag & 7 == 2:
            size, value = value, stream.read(value)
            assert len(value) == size, "a field is cut short"
        else:
            assert tag & 7 == 0, "a frame has only numbers and strings"
        yield tag >> 3, value


def unpack(data):
    assert isinstance(data, bytes), "frames are binary"
    frame = {"headers": {}}
    for field, value in _fields(data):
        if field == HEADERS:
            header = dict(_fields(value))
            frame["headers"][header[1].decode()] = header[2].decode()
        else:
            frame[(NUMBERS | STRINGS)[field]] = value
    assert set(NUMBERS.values()) <= set(frame), "all four numbers are required"
    return frame


def data_frames(payload, kind="event", parts=1):
    """The frames of one delivery."""
    size = -(-len(payload) // parts)
    headers = {"type": kind, "message_id": secrets.token_hex(8), "trace_id": secrets.token_hex(8)}
    return [
        {
            "SeqID": next(_sequence),
            "LogID": 2**63 + 5,
            "service": SERVICE,
            "method": 1,
            "headers": {**headers, "sum": str(parts), "seq": str(index)},
            "payload_encoding": b"json",
            "payload_type": b"text",
            "payload": payload[index * size : (index + 1) * size],
            "LogIDNew": b"20261231",
        }
        for index in range(parts)
    ]


class Connection:
    """One client's WebSocket."""

    def __init__(self, socket, config):
        self.socket = socket
        self.pings = 0
        self.answers_pings = True
        self._config = config
        self._awaited = {}

    def deliver(self, frames, on_reply=None):
        """Returns a queue that gets the reply's payload, or None if the connection ends first."""
        replies = queue.SimpleQueue()
        self._awaited[frames[-1]["headers"]["message_id"]] = frames[-1], on_reply, replies
        try:
            for frame in frames:
                self.socket.send(pack(frame))
        except ConnectionClosed:
            replies.put(None)
        return replies

    def serve(self):
        try:
            while True:
                self._take(unpack(self.socket.recv()))
        except ConnectionClosed:
            pass
        finally:
            for _, _, replies in list(self._awaited.values()):
                replies.put(None)

    def _take(self, frame):
        assert frame["service"] == SERVICE, "a frame names the service of the URL"
        if frame["method"] == 0:
            assert frame["headers"] == {"type": "ping"}
            self.pings += 1
            if self.answers_pings:
                self.socket.send(pack({**frame, "headers": {"type": "pong"}, "payload": self._config()}))
            return
        sent, on_reply, replies = self._awaited[frame["headers"]["message_id"]]
        assert frame["headers"].pop("biz_rt").isdecimal()
        assert {**frame, "payload": b""} == {**sent, "payload": b""}, "a reply repeats the last frame"
        if on_reply:
            on_reply(frame["payload"])
        del self._awaited[frame["headers"]["message_id"]]
        replies.put(frame["payload"])
