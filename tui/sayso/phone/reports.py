"""What the hub and its phone process tell each other: lines of JSON, on a socket pair of their own."""

import msgspec

from sayso.phone.settings import PhoneSettings
from sayso.protocol.phone import PhoneView

REPORT_INTERVAL = 5.0
MAX_LINE = 1024 * 1024


class Orders(msgspec.Struct, frozen=True):
    """The hub's only line. When the hub closes its end, the process closes its messages and quits."""

    channels: dict[str, PhoneSettings]
    left_open: dict[str, list[str]]  # by channel: the messages that an earlier process left with buttons
    sent: frozenset[str] = frozenset()  # what earlier processes reported as sent


class Report(msgspec.Struct, frozen=True):
    """Sent at each change, and at least once in each interval."""

    phones: tuple[PhoneView, ...] = ()
    sent: frozenset[str] = frozenset()  # the ids of the latest requests and alerts that reached a phone
    open_messages: dict[str, list[str]] = {}


def to_line(value: Orders | Report) -> bytes:
    return msgspec.json.encode(value) + b"\n"
