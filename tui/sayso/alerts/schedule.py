"""When each alert sounds and is pushed: bursts, delays and muting. Times are monotonic."""

import math
from collections.abc import Callable, Iterable, Sequence

from sayso.alerts import reminders
from sayso.alerts.pending import PendingAlert
from sayso.alerts.push_targets import PushTarget
from sayso.protocol.alerts import ActiveAlert

# What comes sooner after a burst is delayed, and sounds together.
_MIN_BURST_INTERVAL = 2.0
# The strictest services take 20 messages a minute, and lock a sender out for more.
_MIN_PUSH_INTERVAL = 4.0
# A push is delayed by up to this, to include the alerts that are due just after it.
_MAX_PUSH_GATHERING = 2.0
# How often to check whether the user has left the pane of a blocked session.
_PANE_RECHECK_INTERVAL = 15.0

AlertFilter = Callable[[PendingAlert], bool]


class Schedule:
    """Says which pending alerts are due, and records what was done about them."""

    def __init__(self) -> None:
        self.pending: Sequence[PendingAlert] = ()
        self.muted_until: float | None = None
        self._last_burst_at = -math.inf
        self._last_push_at: dict[str, float] = {}  # by the push target's id

    def update(self, alerts: Sequence[PendingAlert], now: float) -> None:
        """Take the alerts that are pending now. What is pending while muted never sounds."""
        self.pending = alerts
        if self.muted_until is None:
            return
        reminders.postpone(alerts, now)
        if now >= self.muted_until:
            self.muted_until = None
            return
        for pending in alerts:
            pending.handled = True

    def mute(self, until: float) -> None:
        """The user knows of what is pending, so its reminders end for good."""
        self.muted_until = until
        for pending in self.pending:
            pending.is_muted = True
            if pending.reminders and pending.is_pushed:
                pending.no_push_before = math.inf  # a reminder's push may be waiting

    def unmute(self, now: float) -> None:
        """The user has ended the mute early, and so wants the reminders back."""
        self.muted_until = None
        for pending in self.pending:
            pending.is_muted = False
        reminders.postpone(self.pending, now)

    def active_alerts(self) -> tuple[ActiveAlert, ...]:
        return tuple(
            ActiveAlert(
                id=pending.id,
                at=pending.raised_at,
                blocks=pending.is_blocking,
                alert=pending.alert,
                reminders=pending.reminders,
                is_pushed=pending.is_pushed,
            )
            for pending in self.pending
            if pending.sounded
        )

    def mark_seen(self, pending: PendingAlert, now: float) -> None:
        """The user is in its pane. They have seen a reply, but may yet walk away from a blocked session."""
        pending.handled = True
        if pending.is_blocking:
            pending.no_push_before = now + _PANE_RECHECK_INTERVAL
        else:
            pending.no_push_before = math.inf

    # Bursts

    def next_burst_at(self) -> float:
        first_due = min((pending.due_at for pending in self.pending if not pending.handled), default=math.inf)
        return max(first_due, self._last_burst_at + _MIN_BURST_INTERVAL)

    def due_to_sound(self, now: float) -> list[PendingAlert]:
        if now < self.next_burst_at():
            return []
        return [pending for pending in self.pending if not pending.handled and pending.due_at <= now]

    def mark_sounded(self, alerts: Iterable[PendingAlert], now: float, *, audible: bool = True) -> None:
        """A burst that the user has chosen not to hear delays no other."""
        for pending in alerts:
            pending.handled = True
            pending.sounded = True
        if audible:
            self._last_burst_at = now

    # Reminders

    def next_reminder_at(self, first_interval: float) -> float:
        if self.muted_until is not None:
            return math.inf
        return reminders.next_at(self.pending, first_interval)

    def due_to_remind(self, first_interval: float, now: float) -> list[PendingAlert]:
        if self.muted_until is not None:
            return []
        return reminders.due(self.pending, first_interval, now)

    # Pushes

    def next_push_at(self, target: PushTarget, is_wanted: AlertFilter) -> float:
        times = self._push_times(target, is_wanted).values()
        if self.muted_until is not None or not times:
            return math.inf
        latest_allowed = min(times) + _MAX_PUSH_GATHERING
        gathered_at = max(time for time in times if time <= latest_allowed)
        last_push_at = self._last_push_at.get(target.id, -math.inf)
        return max(gathered_at, last_push_at + _MIN_PUSH_INTERVAL)

    def due_to_push(self, target: PushTarget, is_wanted: AlertFilter, now: float) -> list[PendingAlert]:
        if now < self.next_push_at(target, is_wanted):
            return []
        return [pending for pending, time in self._push_times(target, is_wanted).items() if time <= now]

    def mark_pushed(self, target: PushTarget, alerts: Iterable[PendingAlert], now: float) -> None:
        for pending in alerts:
            pending.pushed_to.add(target.id)
            pending.is_pushed = True
        self._last_push_at[target.id] = now

    def _push_times(self, target: PushTarget, is_wanted: AlertFilter) -> dict[PendingAlert, float]:
        """The alerts that the target has yet to get, each with the earliest time for it."""
        return {
            pending: max(pending.due_at, pending.raised_at + target.after, pending.no_push_before)
            for pending in self.pending
            if target.id not in pending.pushed_to and is_wanted(pending)
        }
