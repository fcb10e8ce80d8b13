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
_NAME = 60
_DETAIL = 400
_LINES = 6
_YEAR = 365 * 86400


@dataclass(frozen=True, slots=True)
class Message:
    title: str
    lines: tuple[str, ...]

    @property
    def body(self) -> str:
        return "\n".join(self.lines)

    @property
    def brief(self) -> str:
        return "; ".join(self.lines)

    def __str__(self) -> str:
        return f"{self.title}: {self.brief}"


def cut(text: str, size: int) -> str:
    """At most this many bytes of UTF-8, ending on a whole character."""
    data = text.encode()
    return text if len(data) <= size else data[: max(0, size - 3)].decode(errors="ignore") + "…"


def _heading(alert: Alert) -> str:
    return f"{one_line(agents.title(alert.agent), _NAME)} {PHRASES[alert.occasion]}"


def _place(alert: Alert) -> str:
    machine = one_line(alert.machine, _NAME)
    if alert.used_percent is None:
        return f"{one_line(alert.project, _NAME)} on {machine}"
    left = durations.span(min(max(0.0, (alert.resets_at or 0.0) - time.time()), _YEAR))
    return f"{alert.used_percent:.0f}% of {one_line(alert.window, _NAME)} used on {machine}, resets in {left}"


def message(alerts: Sequence[Alert], *, details: bool = False) -> Message:
    if len(alerts) == 1:
        (alert,) = alerts
        detail = [one_line(alert.detail, _DETAIL)] if details and alert.detail else []
        return Message(_heading(alert), (_place(alert), *detail))
    counts = Counter(
        f"{_heading(alert)}, {_place(alert)}"
        + (f": {one_line(alert.detail, _DETAIL // 4)}" if details and alert.detail else "")
        for alert in sorted(alerts, key=lambda alert: list(AlertEvent).index(alert.occasion))
    )
    lines = [line if count == 1 else f"{line} (×{count})" for line, count in counts.items()]
    if len(lines) > _LINES:
        lines[_LINES - 1 :] = [f"and {sum(list(counts.values())[_LINES - 1 :])} more"]
    return Message(f"{len(alerts)} alerts from your agents", tuple(lines))


def title(alerts: Sequence[Alert]) -> str:
    """For a terminal's tab, where only the start shows."""
    if not alerts:
        return ""
    first = min(alerts, key=lambda alert: list(AlertEvent).index(alert.occasion))
    more = f" (+{len(alerts) - 1})" if len(alerts) > 1 else ""
    return f"◆ {one_line(first.project or first.agent, _NAME)} {PHRASES[first.occasion]}{more}"
