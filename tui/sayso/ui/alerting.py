"""The alerts that go through this view's terminal."""

import contextlib
from functools import partial

import anyio

from sayso.alerts import alert_text
from sayso.alerts.senders.terminal import Terminal
from sayso.config import alert_settings
from sayso.core import durations
from sayso.protocol.alerts import Alert, AlertEvent, Burst, Preferences
from sayso.protocol.commands import ClaimAlert, Mute
from sayso.protocol.wire import UserError
from sayso.ui import textual_compat
from sayso.ui.model import ModelApp

# A view that attaches later does not sound what is older.
_FRESH = 5.0
_OTHERS_FIRST = 0.5


class Announcer:
    def __init__(self, app: ModelApp) -> None:
        self._app = app
        self.terminal = Terminal(partial(textual_compat.write_to_terminal, app))
        self._heard: set[str] = set()
        self._titled: list[Alert] = []

    @property
    def _preferences(self) -> Preferences:
        return alert_settings.preferences(self._app.model.config.value.alerts)

    def sync(self) -> None:
        if self._app.model.is_secondary:
            return
        snapshot = self._app.model.snapshot
        for burst in snapshot.alerts.bursts:
            if burst.id not in self._heard and snapshot.monotonic - burst.at < _FRESH:
                self._app.run_worker(self._announce(burst))
        self._heard = {burst.id for burst in snapshot.alerts.bursts}
        if (titled := self._preferences.for_title(snapshot.alerts)) != self._titled:
            self._titled = titled
            self._app.run_worker(self.terminal.show_title(titled))

    async def _announce(self, burst: Burst) -> None:
        for alert in burst.alerts:
            # No row or card would say what this one is about.
            if alert.occasion is AlertEvent.QUOTA and self._preferences.is_audible(alert):
                self._app.say(str(alert_text.message([alert])), error=True)
        if await self.terminal.is_unattended():
            await anyio.sleep(_OTHERS_FIRST)
        # If the hub cannot say whose it is, twice is better than never.
        with contextlib.suppress(UserError):
            if not await self._app.model.link.send(ClaimAlert(id=burst.id)):
                return
        await self.terminal.sound(burst.alerts, self._preferences)

    async def flash_title(self, alert: Alert, seconds: float) -> None:
        await self.terminal.show_title([alert])
        await anyio.sleep(seconds)
        await self.terminal.show_title(self._titled)

    def toggle_mute(self) -> None:
        is_muted = self._app.model.snapshot.alerts.muted_until is not None
        self._app.run_worker(self._mute(0.0 if is_muted else self._preferences.mute_for))

    async def _mute(self, seconds: float) -> None:
        try:
            await self._app.model.link.send(Mute(seconds=seconds))
        except UserError as refusal:
            self._app.say(str(refusal), error=True)
            return
        key = self._app.model.keymap.shown("mute")
        muted = f"Alerts are muted for {durations.spell(seconds)}. Press {key} to end that."
        self._app.say(muted if seconds else "Alerts are on again.")

    def close(self) -> None:
        self.terminal.restore_title()
