"""What an alert says. Everything that comes from an agent is on one line, with no control characters."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sayso import agents
from sayso.core import durations
from sayso.core.text import one_line
from sayso.protocol.alerts import Alert, AlertEvent

PHRASES = {
    AlertEvent.PERMISSION: "needs permission",
    AlertEvent.INPUT: "needs input",
    AlertEvent.FINISHED: "has finished",
    AlertEvent.FAILED: "has failed",
    AlertEvent.QUOTA: "is near its limit",
}
_MAX_NAME_LENGTH = 60
_MAX_DETAIL_LENGTH = 400
_MAX_LISTED_DETAIL_LENGTH = 100  # where a message lists several alerts
_MAX_LINES = 6
_MAX_SPAN = 365 * 86400
_ELLIPSIS = "…"


@dataclass(frozen=True, slots=True)
class Message:
    """The text for one or more alerts."""

    title: str
    lines: tuple[str, ...]

    @property
    def body(self) -> str:
        return "\n".join(self.lines)

    @property
    def one_line_body(self) -> str:
        return "; ".join(self.lines)

    def __str__(self) -> str:
        return f"{self.title}: {self.one_line_body}"


def truncate(text: str, max_bytes: int) -> str:
    """At most this many bytes of UTF-8, ending on a whole character."""
    data = text.encode()
    if len(data) <= max_bytes:
        return text
    room = max(0, max_bytes - len(_ELLIPSIS.encode()))
    return data[:room].decode(errors="ignore") + _ELLIPSIS


def message(alerts: Sequence[Alert], *, details: bool = False) -> Message:
    """With `details`, it quotes the command or the reply."""
    if len(alerts) == 1:
        return _message_for_one(alerts[0], details)
    return _message_for_several(alerts, details)


def title(alerts: Sequence[Alert]) -> str:
    """For a terminal's tab, where only the start shows."""
    if not alerts:
        return ""
    first = min(alerts, key=_rank)
    text = f"◆ {_name(first.project or first.agent)} {phrase(first)}"
    if len(alerts) > 1:
        text += f" (+{len(alerts) - 1})"
    return text


def _message_for_one(alert: Alert, details: bool) -> Message:
    lines = [_context(alert)]
    if details and alert.detail:
        lines.append(one_line(alert.detail, _MAX_DETAIL_LENGTH))
    return Message(_heading(alert), tuple(lines))


def _message_for_several(alerts: Sequence[Alert], details: bool) -> Message:
    counts = Counter(_list_item(alert, details) for alert in sorted(alerts, key=_rank))
    shown = list(counts)
    if len(shown) > _MAX_LINES:
        shown = shown[: _MAX_LINES - 1]
    lines = [item if counts[item] == 1 else f"{item} (×{counts[item]})" for item in shown]
    left_out = len(alerts) - sum(counts[item] for item in shown)
    if left_out:
        lines.append(f"and {left_out} more")
    return Message(f"{len(alerts)} alerts from your agents", tuple(lines))


def _list_item(alert: Alert, details: bool) -> str:
    item = f"{_heading(alert)}, {_context(alert)}"
    if details and alert.detail:
        item += f": {one_line(alert.detail, _MAX_LISTED_DETAIL_LENGTH)}"
    return item


def _rank(alert: Alert) -> int:
    """The most urgent alert has the lowest."""
    return list(AlertEvent).index(alert.occasion)


def _name(text: str) -> str:
    return one_line(text, _MAX_NAME_LENGTH)


def phrase(alert: Alert) -> str:
    return "has died" if alert.died else PHRASES[alert.occasion]


def _heading(alert: Alert) -> str:
    words = phrase(alert)
    if alert.waited is not None:
        words = f"still {words}"
    return f"{_name(agents.title(alert.agent))} {words}"


def _context(alert: Alert) -> str:
    """The project or the quota window, and the machine. A reminder adds the time waited."""
    machine = _name(alert.machine)
    if alert.waited is not None:
        waited = durations.span(min(alert.waited, _MAX_SPAN))
        return f"{_name(alert.project)} on {machine}, waiting for {waited}"
    if alert.used_percent is None:
        return f"{_name(alert.project)} on {machine}"
    seconds_left = max(0.0, (alert.resets_at or 0.0) - time.time())
    time_left = durations.span(min(seconds_left, _MAX_SPAN))
    return f"{alert.used_percent:.0f}% of {_name(alert.window)} used on {machine}, resets in {time_left}"
