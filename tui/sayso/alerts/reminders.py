"""Alerting again, at growing intervals, for as long as a session stays blocked. Times are monotonic."""

import math
from collections.abc import Iterable, Sequence

from sayso.alerts.pending import PendingAlert

# Each interval, as a multiple of the first. The last repeats. From 5 minutes, a night has six reminders.
_GROWTH = (1, 3, 6, 12, 24, 48)


def next_at(alerts: Iterable[PendingAlert], first_interval: float) -> float:
    return min((_due_at(pending, first_interval) for pending in _blocking(alerts)), default=math.inf)


def due(alerts: Sequence[PendingAlert], first_interval: float, now: float) -> list[PendingAlert]:
    """One that is due takes the others along, so that several blocked sessions remind as one."""
    if now < next_at(alerts, first_interval):
        return []
    return _blocking(alerts)


def raise_again(pending: PendingAlert, now: float) -> None:
    """The schedule then sounds and pushes it as it does a new alert."""
    pending.reminders += 1
    pending.interval_began_at = now
    pending.handled = False
    pending.pushed_to.clear()
    pending.no_push_before = now


def postpone(alerts: Iterable[PendingAlert], now: float) -> None:
    for pending in alerts:
        pending.interval_began_at = now


def _blocking(alerts: Iterable[PendingAlert]) -> list[PendingAlert]:
    """Those that can have a reminder."""
    return [pending for pending in alerts if pending.is_blocking and pending.handled and not pending.is_muted]


def _due_at(pending: PendingAlert, first_interval: float) -> float:
    step = min(pending.reminders, len(_GROWTH) - 1)
    began_at = max(pending.raised_at, pending.interval_began_at)
    return began_at + first_interval * _GROWTH[step]
