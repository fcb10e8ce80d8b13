"""What a phone channel has yet to be told, and when it is due."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from sayso.config import alert_settings, config_file
from sayso.core.bounded import remember
from sayso.core.request import Prompt
from sayso.phone.process.hub_link import HubLink
from sayso.phone.process.postbox import Post
from sayso.phone.process.session_posts import host_of
from sayso.phone.settings import PhoneSettings
from sayso.protocol.alerts import ActiveAlert, AlertEvent, AlertMethod
from sayso.protocol.commands import IsAway
from sayso.protocol.snapshot import RequestView
from sayso.protocol.wire import UserError

# An agent that hides its prompt may be held for less than the delay. This leaves time to answer.
_TIME_TO_ANSWER = 20.0
_AWAY_CHECK_INTERVAL = 5.0
_MAX_REMEMBERED = 500
# What fell due this shortly before the process started may have been missed by the one before it.
_RESTART_TIME = 30.0


class Item(NamedTuple):
    """A held request, or on a channel that takes text, another alert about a session."""

    subject: RequestView | ActiveAlert
    due_at: float


def _ids_of(active: ActiveAlert) -> Iterator[str]:
    yield active.id
    if active.alert.request_id:
        yield active.alert.request_id


class Agenda:
    """Each request and alert is told once."""

    def __init__(self, settings: PhoneSettings, hub: HubLink, sent_earlier: frozenset[str]) -> None:
        self.told: dict[str, Post] = {}  # by the id of a request or an alert
        self._settings = settings
        self._hub = hub
        self._sent_earlier = sent_earlier
        self._old_before = time.monotonic() - _RESTART_TIME - settings.after
        self._config = config_file.WatchedConfig(store=lambda _: None)
        self._reminders: dict[str, int] = {}  # by alert
        self._checked_for: set[str] = set()  # the items that waited when the hub last said "not away"
        self._next_check_at = 0.0

    def note_told(self, subject_id: str, post: Post) -> None:
        remember(self.told, subject_id, post, _MAX_REMEMBERED)

    async def due(self, is_shown: Callable[[str], bool]) -> tuple[list[RequestView | ActiveAlert], float]:
        """What is due now, and when to ask again. `is_shown` is for a request's id."""
        items = [*self._requests(is_shown), *self._alerts()]
        now = time.monotonic()
        early = [item for item in items if item.due_at > now]
        if not early or await self._is_away({item.subject.id for item in early}):
            return [item.subject for item in items], math.inf
        next_at = min(self._next_check_at, *(item.due_at for item in early))
        return [item.subject for item in items if item not in early], next_at

    def due_reminders(self) -> list[ActiveAlert]:
        """The hub decides when. These are those that it has reminded of since the last call."""
        blocked = [active for active in self._standing() if active.blocks]
        before = self._reminders
        self._reminders = {active.id: active.reminders for active in blocked}
        reminded = [active for active in blocked if active.reminders > before.get(active.id, math.inf)]
        ours = [active for active in reminded if self._was_told(active) or self._is_held(active)]
        return list(filter(self._is_wanted, ours))

    def must_be_quiet(self, subject_id: str) -> bool:
        is_muted = self._hub.snapshot.alerts.muted_until is not None
        return is_muted or self._is_known(subject_id) or subject_id in self._pushed()

    def quieten_pushed(self) -> None:
        """A post that the service is slow to take may be overtaken by a push."""
        for subject_id in self._pushed() & self.told.keys():
            self.told[subject_id].is_quiet = True

    def _pushed(self) -> set[str]:
        pushed = [active for active in self._hub.snapshot.alerts.standing if active.is_pushed]
        return {subject_id for active in pushed for subject_id in _ids_of(active)}

    def _is_known(self, subject_id: str) -> bool:
        return subject_id in self.told or subject_id in self._sent_earlier

    def _hosts_with_phones(self) -> set[str]:
        return {host.name for host in self._hub.snapshot.hosts if host.has_phone}

    def _requests(self, is_shown: Callable[[str], bool]) -> Iterator[Item]:
        left_to_hosts = self._hosts_with_phones()
        # Those that cannot wait go first.
        for request in sorted(self._hub.snapshot.requests, key=lambda each: each.prompt is Prompt.RACING):
            if is_shown(request.id) or request.host in left_to_hosts:
                continue
            due_at = request.opened + self._settings.after
            if request.deadline is not None and request.prompt is not Prompt.RACING:
                due_at = min(due_at, request.deadline - _TIME_TO_ANSWER)
            yield Item(request, due_at)

    def _standing(self) -> list[ActiveAlert]:
        left_to_hosts = self._hosts_with_phones()
        return [
            each for each in self._hub.snapshot.alerts.standing if host_of(each.alert) not in left_to_hosts
        ]

    def _alerts(self) -> Iterator[Item]:
        if not self._settings.is_chat or self._hub.snapshot.alerts.muted_until is not None:
            return
        for active in self._standing():
            is_outdated = active.is_pushed or (active.at < self._old_before and not active.blocks)
            if is_outdated or self._was_told(active) or self._is_held(active):
                continue
            if active.alert.occasion is not AlertEvent.QUOTA and self._is_wanted(active):
                yield Item(active, active.at + self._settings.after)

    def _is_held(self, active: ActiveAlert) -> bool:
        return any(request.id == active.alert.request_id for request in self._hub.snapshot.requests)

    def _was_told(self, active: ActiveAlert) -> bool:
        return any(map(self._is_known, _ids_of(active)))

    def _is_wanted(self, active: ActiveAlert) -> bool:
        self._config.refresh()
        return alert_settings.preferences(self._config.value.alerts).wants(AlertMethod.PUSH, active.alert)

    async def _is_away(self, waiting: set[str]) -> bool:
        """The hub asks tmux, so it is asked only for what is new, and then now and again."""
        if waiting <= self._checked_for and time.monotonic() < self._next_check_at:
            return False
        self._checked_for = set()
        with contextlib.suppress(UserError):
            if await self._hub.send(IsAway()):
                return True
        self._checked_for = waiting
        self._next_check_at = time.monotonic() + _AWAY_CHECK_INTERVAL
        return False
