"""Putting the snapshot together, and handing it to views."""

import time
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import NamedTuple

from sayso.alerts.service import AlertService
from sayso.core.board import Board
from sayso.git.service import GitService
from sayso.hub.labels import LabelService
from sayso.hub.messages.outbox import Outbox
from sayso.hub.notices import Notices
from sayso.hub.presence import Presence
from sayso.hub.remote.hosts import Hosts
from sayso.hub.settings.rulebook import Rulebook
from sayso.phone.supervisor import PhoneSupervisor
from sayso.protocol import snapshot_builder
from sayso.protocol.snapshot import Digest, PresenceView, Snapshot
from sayso.system.changes import MIN_INTERVAL, Changes, Published
from sayso.usage.quota_service import QuotaService

# On a crowded board, snapshots must leave time for hooks and keys. So the rest after making one is this
# many times as long as that took.
_REST_FACTOR = 10


class _Built(NamedTuple):
    change_count: int
    own: Snapshot
    all_hosts: Snapshot


class Publisher:
    """Builds a snapshot when one is asked for, and shares it among the views that ask at the same time."""

    def __init__(
        self,
        changes: Changes,
        board: Board,
        notices: Notices,
        rulebook: Rulebook,
        outbox: Outbox,
        alerts: AlertService,
        quota: QuotaService,
        git: GitService,
        labels: LabelService,
        hosts: Hosts,
        presence: Presence,
        digest: Published[Digest | None],
        phone: PhoneSupervisor,
    ) -> None:
        self._changes = changes
        self._board = board
        self._notices = notices
        self._rulebook = rulebook
        self._outbox = outbox
        self._alerts = alerts
        self._quota = quota
        self._git = git
        self._labels = labels
        self._hosts = hosts
        self._presence = presence
        self._digest = digest
        self._phone = phone
        self._built: _Built | None = None

    def snapshot(self, *, own: bool = False) -> Snapshot:
        """The board of all hosts, or with `own` of this machine alone."""
        if self._built is None or self._is_stale(self._built):
            self._built = self._build()
        return self._built.own if own else self._built.all_hosts

    async def snapshots(self, *, own: bool = False) -> AsyncIterator[Snapshot]:
        """Each view pulls at its own pace, so one that stalls delays nobody."""
        last = None
        async for _ in self._changes.follow():
            snapshot = self.snapshot(own=own)
            if snapshot != last:
                last = snapshot
                yield snapshot

    def _is_stale(self, built: _Built) -> bool:
        # Views count down from the snapshot's clocks, so even an unchanged one must be fresh.
        is_old = time.monotonic() - built.own.monotonic > MIN_INTERVAL
        return is_old or built.change_count != self._changes.count

    def _build(self) -> _Built:
        began = time.monotonic()
        board = snapshot_builder.snapshot(self._board, self._git.trees.value)
        own = replace(
            board,
            sessions=tuple(map(self._labels.labelled, board.sessions)),
            notices=self._notices.latest.value,
            problems=(*self._notices.problems.value, *self._phone.problems()),
            phones=self._phone.phones.value,
            rules_version=self._rulebook.version.value,
            messages=self._outbox.views(),
            alerts=self._alerts.state.value,
            quota=self._quota.windows.value,
            presence=PresenceView(self._presence.last_key_in_view.value, self._digest.value),
        )
        built = _Built(self._changes.count, own, self._hosts.merge_with(own))
        self._changes.set_interval(_REST_FACTOR * (time.monotonic() - began))
        return built
