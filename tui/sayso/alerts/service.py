"""Deciding when the user is told, and telling them.

The hub sends what needs no terminal. The rest goes out in snapshots, and the first view to claim a
burst sounds it; a hub with no screen does so itself if no view has.
"""

import contextlib
import math
import os
import secrets
import sys
import time
from collections import deque
from collections.abc import Callable, Sized
from functools import partial

import anyio
from anyio.abc import TaskGroup

from sayso.alerts import alert_text, push_targets, state_file
from sayso.alerts.detection import Need, Needs
from sayso.alerts.hosts import ConnectedHosts
from sayso.alerts.push_targets import Target
from sayso.alerts.remote import RemoteNeeds
from sayso.alerts.schedule import Schedule
from sayso.alerts.senders import local, push
from sayso.alerts.senders.programs import Undelivered
from sayso.alerts.senders.terminal import Terminal
from sayso.alerts.state_file import Block, Memory, Threshold
from sayso.config import alert_settings
from sayso.config.config_file import Config
from sayso.core.board import Board
from sayso.core.session import remember
from sayso.protocol.alerts import Alert, AlertMethod, AlertState, Burst, Preferences
from sayso.protocol.quota import QuotaWindow
from sayso.protocol.snapshot import Snapshot
from sayso.storage.watched import Watched
from sayso.storage.write_errors import reporting_write_errors
from sayso.system.changes import Changes, Published
from sayso.tmux.active_panes import ActivePanes

_VIEWS_FIRST = 1.0
# An agent's own prompt comes up a moment after a hub that quits has let go of the request.
_PROMPT_FOLLOWS = 3.0


def _write_to_terminal(sequence: str) -> None:
    with contextlib.suppress(OSError):
        os.write(sys.stderr.fileno(), sequence.encode())


class AlertService:
    """Follows the board, and sends each alert when it is due."""

    def __init__(
        self,
        changes: Changes,
        board: Board,
        config: Published[Config],
        quota: Published[tuple[QuotaWindow, ...]],
        hosts: ConnectedHosts,
        viewers: Sized,
        notify: Callable[[str], None],
        *,
        headless: bool,
    ) -> None:
        self._changes = changes
        self._board = board
        self._config = config
        self._quota = quota
        self._hosts = hosts
        self._viewers = viewers
        self._notify = notify
        self._headless = headless
        self._needs = Needs(board, local.name())
        self._remote = RemoteNeeds()
        self._schedule = Schedule()
        self._targets: Watched[tuple[Target, ...]] = Watched(push_targets.file(), push_targets.load, ())
        self._terminal = Terminal(_write_to_terminal if headless and sys.stderr.isatty() else None)
        self._bursts: deque[Burst] = deque(maxlen=4)
        self._claimed: dict[str, None] = {}
        self._pushing: set[str] = set()
        self._failures: dict[str, str] = {}
        self._titled: list[Alert] = []
        self._wake = anyio.Event()
        self._memory = memory = state_file.load()
        self._needs.quota_told = {name: (told.percent, told.resets_at) for name, told in memory.quota.items()}
        if memory.muted_until and memory.muted_until > time.time():
            self._schedule.muted_until = time.monotonic() + memory.muted_until - time.time()
        self.state = Published(changes, AlertState(self._schedule.muted_until))

    @property
    def _preferences(self) -> Preferences:
        return alert_settings.preferences(self._config.value.alerts)

    def claim(self, burst_id: str) -> bool:
        """Whether the caller is the one to sound a burst."""
        is_first = burst_id not in self._claimed
        remember(self._claimed, burst_id, None)
        return is_first

    def on_host_snapshot(self, host: str, theirs: Snapshot) -> None:
        self._remote.hear(host, theirs, time.monotonic())
        self._wake.set()

    def _is_pushed(self, preferences: Preferences, alert: Alert) -> bool:
        pushed_there = alert.is_remote and alert.machine in self._remote.pushing
        return preferences.wants(AlertMethod.PUSH, alert) and not pushed_there

    def mute(self, seconds: float) -> None:
        self._schedule.muted_until = time.monotonic() + seconds if seconds > 0 else None
        self._remember()
        self._publish()
        self._wake.set()

    async def run(self) -> None:
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._follow)
                tasks.start_soon(self._follow_targets)
                while True:
                    self._wake = anyio.Event()
                    due = await self._step(tasks)
                    with anyio.move_on_after(due - time.monotonic()):
                        await self._wake.wait()
        finally:
            self._terminal.restore_title()
            self._remember()

    async def _follow(self) -> None:
        # It looks at every change, even while a step waits for tmux.
        async for _ in self._changes.follow():
            self._look()
            self._wake.set()

    async def _follow_targets(self) -> None:
        # Their file publishes no change, so it is checked after each poll.
        while True:
            await self._changes.until(partial(self._targets_differ_from, self._targets.value))
            self._wake.set()

    def _targets_differ_from(self, targets: object) -> bool:
        self._refresh_targets()
        return targets is not self._targets.value

    def _refresh_targets(self) -> None:
        if self._targets.refresh() and self._targets.error:
            self._notify(f"The push targets cannot be read. {self._targets.error}")

    def _look(self) -> None:
        told = dict(self._needs.quota_told)
        needs = self._needs.look(self._quota.value)
        for need in needs:
            block = self._memory.blocks.get(str(need.session))
            if block and need.dialog and not need.handled and need.dialog.since <= block.until:
                need.handled = need.sounded = True
                need.pushed.update(block.pushed)
        self._schedule.advance([*needs, *self._remote.of(self._hosts.connected())], time.monotonic())
        if told != self._needs.quota_told:
            self._remember()

    async def _step(self, tasks: TaskGroup) -> float:
        """Do what is due, and return when more will be."""
        schedule, preferences = self._schedule, self._preferences
        self._look()
        if needs := await self._unwitnessed(schedule.to_sound(time.monotonic())):
            alerts = tuple(need.alert for need in needs)
            audible = any(map(preferences.is_audible, alerts))
            schedule.sound(needs, time.monotonic(), audible=audible)
            if audible:
                self._bursts.append(Burst(secrets.token_hex(8), time.monotonic(), alerts))
                tasks.start_soon(local.sound, alerts, preferences, self._notify)
                if self._headless:
                    tasks.start_soon(self._sound_if_unclaimed, self._bursts[-1])
        self._refresh_targets()
        wanted, times = partial(self._is_pushed, preferences), [schedule.muted_until or math.inf]
        for target in self._targets.value:
            if target.id in self._pushing:
                continue
            due = schedule.to_push(target.id, target.after, wanted, time.monotonic())
            if needs := await self._unwitnessed(due):
                schedule.push(target.id, needs, time.monotonic())
                self._pushing.add(target.id)
                tasks.start_soon(self._push, target, [need.alert for need in needs])
            else:
                times.append(schedule.next_push(target.id, target.after, wanted))
        self._publish()
        titled = preferences.for_title(self.state.value)
        if self._headless and titled != self._titled:
            self._titled = titled
            tasks.start_soon(self._terminal.show_title, titled)
        return min(*times, schedule.next_sound())

    async def _unwitnessed(self, needs: list[Need]) -> list[Need]:
        """Those whose pane the user is not in, and that still hold once that is known."""
        active_panes = ActivePanes()
        away = []
        for need in needs:
            if need.session and await active_panes.include(self._board.sessions.get(need.session)):
                self._schedule.witnessed(need, time.monotonic())
            else:
                away.append(need)
        return [need for need in away if need in self._schedule.needs]

    async def _sound_if_unclaimed(self, burst: Burst) -> None:
        await anyio.sleep(_VIEWS_FIRST if self._viewers else 0)
        if self.claim(burst.id):
            await self._terminal.sound(burst.alerts, self._preferences)

    async def _push(self, target: Target, alerts: list[Alert]) -> None:
        try:
            await push.send(target, alert_text.message(alerts, details=target.details))
            self._failures.pop(target.id, None)
        except Undelivered as error:
            self._failures[target.id] = str(error)
            self._notify(f"The push to {target} failed: {error}.")
        finally:
            self._pushing.discard(target.id)
            self._wake.set()

    def _publish(self) -> None:
        schedule = self._schedule
        failures = {t.id: self._failures[t.id] for t in self._targets.value if t.id in self._failures}
        self.state.value = AlertState(
            schedule.muted_until, tuple(self._bursts), schedule.standing, bool(self._targets.value), failures
        )

    def _remember(self) -> None:
        now, muted_until = time.time(), self._schedule.muted_until
        memory = Memory(
            muted_until=muted_until and now + muted_until - time.monotonic(),
            quota={name: Threshold(*told) for name, told in self._needs.quota_told.items() if told[1] > now},
            blocks={
                str(need.session): Block(now + _PROMPT_FOLLOWS, tuple(sorted(need.pushed)))
                for need in self._schedule.needs
                if need.session and need.blocks and need.handled
            },
        )
        with reporting_write_errors(state_file.file, self._notify):
            state_file.save(memory)
