"""The spends that only hooks report, since no transcript keeps them."""

from collections.abc import Iterator, Sequence

from sayso.core.events import SessionKey
from sayso.core.jsonio import number, text
from sayso.core.usage import Spend, Tokens
from sayso.storage import paths
from sayso.storage.jsonl_log import JsonlLog

VERSION = 1
_MAX_FILE_BYTES = 4 * 1024 * 1024
_MAX_ID_LENGTH = 200
_MAX_FOLDER_LENGTH = 1024


def _log() -> JsonlLog:
    return JsonlLog(paths.spends(), VERSION, _MAX_FILE_BYTES)


def append(key: SessionKey, spends: Sequence[Spend]) -> None:
    """Raises OSError."""
    for spend in spends:
        record = {
            "agent": key.agent,
            "session": key.id[:_MAX_ID_LENGTH],
            "id": spend.id[:_MAX_ID_LENGTH],
            "folder": spend.folder[:_MAX_FOLDER_LENGTH],
            "at": spend.at,
            **spend.tokens._asdict(),
        }
        _log().append(record)


def read() -> Iterator[tuple[SessionKey, Spend]]:
    for record in _log().records():
        key = SessionKey(text(record, "agent"), text(record, "session"))
        tokens = Tokens(*(int(number(record, name)) for name in Tokens._fields))
        yield key, Spend(text(record, "id"), number(record, "at"), text(record, "folder"), tokens)
