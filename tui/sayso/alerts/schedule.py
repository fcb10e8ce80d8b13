"""When each need sounds and is pushed: bursts, delays and muting. Times are monotonic."""

import math
from collections.abc import Callable, Iterable, Sequence

from sayso.alerts.detection import Need
from sayso.protocol.alerts import Alert, Standing

# What comes this soon after an alert waits, and sounds together.
_QUIET = 2.0
# The strictest services take 20 messages a minute, and lock a sender out for more.
_BETWEEN_PUSHES = 4.0
_PUSHED_TOGETHER = 2.0
_LOOK_FOR_USER_AGAIN = 15.0


class Schedule:
    def __init__(self) -> None:
        self.needs: Sequence[Need] = ()
        self.muted_until: float | None = None
        self._sounded = -math.inf
        self._pushed: dict[str, float] = {}

    def advance(self, needs: Sequence[Need], now: float) -> None:
        self.needs = needs
        if self.muted_until is not None and now >= self.muted_until:
            self.muted_until = None
        if self.muted_until is not None:
            for need in needs:
                need.handled = True

    @property
    def standing(self) -> tuple[Standing, ...]:
        return tuple(Standing(n.id, n.raised, n.blocks, n.alert) for n in self.needs if n.sounded)

    def next_sound(self) -> float:
        ripe = (need.raised + need.grace for need in self.needs if not need.handled)
        return max(self._sounded + _QUIET, min(ripe, default=math.inf))

    def to_sound(self, now: float) -> list[Need]:
        if now < self.next_sound():
            return []
        return [need for need in self.needs if not need.handled and need.raised + need.grace <= now]

    def sound(self, needs: Iterable[Need], now: float, *, audible: bool = True) -> None:
        """An alert that the user has chosen not to hear holds no other back."""
        for need in needs:
            need.handled = need.sounded = True
            self._sounded = now if audible else self._sounded

    def witnessed(self, need: Need, now: float) -> None:
        """The user is in its pane. They have seen a reply, but may yet walk away from a block."""
        need.handled = True
        need.no_push_before = now + _LOOK_FOR_USER_AGAIN if need.blocks else math.inf

    def _waiting(self, target: str, after: float, wanted: Callable[[Alert], bool]) -> dict[Need, float]:
        return {
            need: max(need.raised + max(need.grace, after), need.no_push_before)
            for need in self.needs
            if target not in need.pushed and wanted(need.alert)
        }

    def next_push(self, target: str, after: float, wanted: Callable[[Alert], bool]) -> float:
        times = self._waiting(target, after, wanted).values()
        if self.muted_until is not None or not times:
            return math.inf
        first = min(times)
        together = max(time for time in times if time <= first + _PUSHED_TOGETHER)
        return max(together, self._pushed.get(target, -math.inf) + _BETWEEN_PUSHES)

    def to_push(self, target: str, after: float, wanted: Callable[[Alert], bool], now: float) -> list[Need]:
        if now < self.next_push(target, after, wanted):
            return []
        return [need for need, time in self._waiting(target, after, wanted).items() if time <= now]

    def push(self, target: str, needs: Iterable[Need], now: float) -> None:
        for need in needs:
            need.pushed.add(target)
            self._pushed[target] = now
