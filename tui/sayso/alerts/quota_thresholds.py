"""Alerts for quota windows that are nearly used up."""

from collections.abc import Iterable
from dataclasses import dataclass

from sayso.alerts.pending import GATHERING_GRACE, PendingAlert
from sayso.core.board import Clock
from sayso.core.typed_json import Integer, Number
from sayso.protocol.alerts import Alert, AlertEvent
from sayso.protocol.quota import QuotaWindow

_THRESHOLDS = (70, 90)
# Some agents give the reset as a countdown, so its time varies between reports.
_RESET_TIME_SLACK = 600.0
# A quota window stays full for hours, which is too long for a title.
_ALERT_DURATION = 600.0


@dataclass(frozen=True, slots=True)
class ReachedThreshold:
    """The highest threshold of a quota window that has raised an alert, and when the window resets."""

    percent: Integer
    resets_at: Number  # wall clock


_NONE_REACHED = ReachedThreshold(percent=0, resets_at=0.0)


class QuotaDetector:
    """Raises an alert for each threshold, once in each period of a quota window."""

    def __init__(self, clock: Clock, machine: str, reached: dict[str, ReachedThreshold]) -> None:
        self._clock = clock
        self._machine = machine
        # Both are by "AGENT:WINDOW".
        self.reached = dict(reached)
        self._alerts: dict[str, PendingAlert] = {}

    def detect(self, windows: Iterable[QuotaWindow]) -> list[PendingAlert]:
        """The alerts that are pending now. Each is the same object for as long as it is."""
        found = []
        for window in windows:
            if window.resets_at <= self._clock.time():
                continue
            key = f"{window.agent}:{window.name}"
            self._update(key, window)
            pending = self._alerts.get(key)
            if pending and self._clock.monotonic() - pending.raised_at < _ALERT_DURATION:
                found.append(pending)
        return found

    def _update(self, key: str, window: QuotaWindow) -> None:
        before = self.reached.get(key, _NONE_REACHED)
        is_new_period = window.resets_at - before.resets_at > _RESET_TIME_SLACK
        if is_new_period:
            before = _NONE_REACHED
            self._alerts.pop(key, None)
        highest = max((percent for percent in _THRESHOLDS if window.used_percent >= percent), default=0)
        if highest > before.percent:
            self.reached[key] = ReachedThreshold(highest, window.resets_at)
            self._alerts[key] = self._new_alert(window)

    def _new_alert(self, window: QuotaWindow) -> PendingAlert:
        alert = Alert(
            occasion=AlertEvent.QUOTA,
            agent=window.agent,
            machine=self._machine,
            window=window.name,
            used_percent=window.used_percent,
            resets_at=window.resets_at,
        )
        return PendingAlert(alert, raised_at=self._clock.monotonic(), grace=GATHERING_GRACE)
