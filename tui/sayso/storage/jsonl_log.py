"""A bounded, private file of JSON lines that is only appended to. A torn line costs that line alone."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from sayso.core import jsonio
from sayso.fileedit.files import write_atomic
from sayso.system.jsonl import Record, open_regular


class JsonlLog:
    def __init__(self, path: Path, version: int, limit: int, *, durable: bool = True) -> None:
        self._durable = durable
        self.path = path
        self._version = version
        self._limit = limit

    def _lines(self) -> list[bytes]:
        try:
            with open_regular(self.path) as file:
                file.seek(max(0, os.fstat(file.fileno()).st_size - 2 * self._limit))
                return file.read().splitlines()
        except OSError:
            return []

    def records(self) -> Iterator[Record]:
        for line in self._lines():
            if (record := jsonio.load_object(line)) and record.get("v") == self._version:
                yield record

    def append(self, record: Record) -> None:
        self.extend([record])

    def extend(self, records: Iterable[Record], keep: Callable[[list[bytes]], list[bytes]] = list) -> None:
        """Raises OSError. At the limit, the newest of the lines that `keep` picks stay, up to half of it."""
        new = b"".join(jsonio.dumps({"v": self._version, **record}) + b"\n" for record in records)
        self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        file = os.open(self.path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            size = os.fstat(file).st_size
            torn = size > 0 and os.pread(file, 1, size - 1) != b"\n"
            if size + len(new) < self._limit:
                os.write(file, b"\n" + new if torn else new)
                return
        finally:
            os.close(file)
        data = b"\n".join(keep([*self._lines(), *new.splitlines()])) + b"\n"
        if len(data) > self._limit // 2:
            data = data[data.index(b"\n", len(data) - self._limit // 2) + 1 :]
        write_atomic(self.path, data, durable=self._durable)
