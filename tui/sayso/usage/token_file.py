"""Token counts that only hooks tell of, since no transcript keeps them."""

from collections.abc import Iterator, Sequence

from sayso.core.events import SessionKey
from sayso.core.jsonio import number, text
from sayso.core.usage import Spend, Tokens
from sayso.storage import paths
from sayso.storage.jsonl_log import JsonlLog

VERSION = 1
LIMIT = 4 * 1024 * 1024


def _ledger() -> JsonlLog:
    return JsonlLog(paths.spends(), VERSION, LIMIT)


def append(key: SessionKey, spends: Sequence[Spend]) -> None:
    """Raises OSError."""
    for spend in spends:
        whose = {
            "agent": key.agent,
            "session": key.id[:200],
            "id": spend.id[:200],
            "folder": spend.folder[:1024],
        }
        _ledger().append({**whose, "at": spend.at, **spend.tokens._asdict()})


def read() -> Iterator[tuple[SessionKey, Spend]]:
    for line in _ledger().records():
        tokens = Tokens(*(int(number(line, name)) for name in Tokens._fields))
        spend = Spend(text(line, "id"), number(line, "at"), text(line, "folder"), tokens)
        yield SessionKey(text(line, "agent"), text(line, "session")), spend
