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
from functools import partial
from typing import TYPE_CHECKING

import anyio
from anyio.abc import TaskGroup

from sayso.alerts import alert_text, push_targets, state_file
from sayso.alerts.detection import Need, Needs
from sayso.alerts.push_targets import Target
from sayso.alerts.remote import RemoteNeeds
from sayso.alerts.schedule import Schedule
from sayso.alerts.senders import local, push
from sayso.alerts.senders.programs import Undelivered
from sayso.alerts.senders.terminal import Terminal
from sayso.alerts.state_file import Block, Memory, Threshold
from sayso.config import alert_settings
from sayso.core.jsonio import Json, number, text
from sayso.core.session import remember
from sayso.hub.operations import Operations
from sayso.protocol.alerts import Alert, AlertMethod, AlertState, Burst, Preferences
from sayso.protocol.snapshot import Snapshot
from sayso.protocol.wire import UserError
from sayso.storage import paths
from sayso.storage.watched import Watched

if TYPE_CHECKING:
    from sayso.hub.hub import Hub

OPERATIONS = Operations()

_VIEWS_FIRST = 1.0
# An agent's own prompt comes up a moment after a hub that quits has let go of the request.
_PROMPT_FOLLOWS = 3.0


@OPERATIONS.guarded("claim_alert")
async def _claim(hub: "Hub", message: Json) -> bool:
    return hub.alerts.claim(text(message, "id"))


@OPERATIONS.guarded("mute")
async def _mute(hub: "Hub", message: Json) -> None:
    seconds = number(message, "seconds")
    hub.alerts.mute(seconds)

    async def pass_on(host: str) -> None:
        try:
            await hub.hosts.forward(host, {"op": "mute", "seconds": seconds, "own": True})
        except UserError as refusal:
            hub.notice(f"{host} did not follow the mute key: {refusal}")

    # A host may send pushes of its own.
    async with anyio.create_task_group() as tasks:
        for host in () if message.get("own") else _linked(hub):
            tasks.start_soon(pass_on, host)


def _linked(hub: "Hub") -> list[str]:
    return [host.name for host in hub.snapshot().hosts if host.up]


def _write_to_terminal(sequence: str) -> None:
    with contextlib.suppress(OSError):
        os.write(sys.stderr.fileno(), sequence.encode())


class Alerts:
    def __init__(self, hub: "Hub") -> None:
        self._hub = hub
        self._needs = Needs(hub.board, local.name())
        self._remote = RemoteNeeds()
        self._schedule = Schedule()
        self._targets: Watched[tuple[Target, ...]] = Watched(push_targets.file(), push_targets.load, ())
        self._terminal = Terminal(_write_to_terminal if hub.headless and sys.stderr.isatty() else None)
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
        self.state = AlertState(self._schedule.muted_until)

    @property
    def _preferences(self) -> Preferences:
        return alert_settings.preferences(self._hub.config.alerts)

    def claim(self, burst_id: str) -> bool:
        """Whether the caller is the one to sound a burst."""
        is_first = burst_id not in self._claimed
        remember(self._claimed, burst_id, None)
        return is_first

    def hear(self, host: str, theirs: Snapshot) -> None:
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
                tasks.start_soon(self._follow_settings)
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
        async for _ in self._hub.snapshots():
            self._look()
            self._wake.set()

    async def _follow_settings(self) -> None:
        # No snapshot shows them, so this rides on the hub's poll.
        while True:
            await self._hub.until(partial(self._settings_differ, self._hub.config, self._targets.value))
            self._wake.set()

    def _settings_differ(self, config: object, targets: object) -> bool:
        self._refresh_targets()
        return config is not self._hub.config or targets is not self._targets.value

    def _refresh_targets(self) -> None:
        if self._targets.refresh() and self._targets.error:
            self._hub.notice(f"The push targets cannot be read. {self._targets.error}")

    def _look(self) -> None:
        told = dict(self._needs.quota_told)
        needs = self._needs.look(self._hub.quota.windows)
        for need in needs:
            block = self._memory.blocks.get(str(need.session))
            if block and need.dialog and not need.handled and need.dialog.since <= block.until:
                need.handled = need.sounded = True
                need.pushed.update(block.pushed)
        self._schedule.advance([*needs, *self._remote.of(_linked(self._hub))], time.monotonic())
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
                tasks.start_soon(local.sound, alerts, preferences, self._hub.notice)
                if self._hub.headless:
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
        titled = preferences.for_title(self.state)
        if self._hub.headless and titled != self._titled:
            self._titled = titled
            tasks.start_soon(self._terminal.show_title, titled)
        return min(*times, schedule.next_sound())

    async def _unwitnessed(self, needs: list[Need]) -> list[Need]:
        """Those whose pane the user is not in, and that still hold once that is known."""
        asked: dict[str, set[str]] = {}
        away = []
        for need in needs:
            if need.session and await self._hub.user_is_at(need.session, asked):
                self._schedule.witnessed(need, time.monotonic())
            else:
                away.append(need)
        return [need for need in away if need in self._schedule.needs]

    async def _sound_if_unclaimed(self, burst: Burst) -> None:
        await anyio.sleep(_VIEWS_FIRST if self._hub.viewers else 0)
        if self.claim(burst.id):
            await self._terminal.sound(burst.alerts, self._preferences)

    async def _push(self, target: Target, alerts: list[Alert]) -> None:
        try:
            await push.send(target, alert_text.message(alerts, details=target.details))
            self._failures.pop(target.id, None)
        except Undelivered as error:
            self._failures[target.id] = str(error)
            self._hub.notice(f"The push to {target} failed: {error}.")
        finally:
            self._pushing.discard(target.id)
            self._wake.set()

    def _publish(self) -> None:
        schedule = self._schedule
        failures = {t.id: self._failures[t.id] for t in self._targets.value if t.id in self._failures}
        state = AlertState(
            schedule.muted_until, tuple(self._bursts), schedule.standing, bool(self._targets.value), failures
        )
        if state != self.state:
            self.state = state
            self._hub.touch()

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
        try:
            state_file.save(memory)
        except OSError as error:
            self._hub.notice(f"Cannot write {paths.tilde(state_file.file())}: {error.strerror}")
