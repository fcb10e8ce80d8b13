"""What a view says in passing: the hub's notices, how messages fared, and newly found agents."""

import math

from sayso.protocol.snapshot import Delivery
from sayso.ui.model import ModelApp

_FRESH_NOTICE = 10.0


class News:
    def __init__(self, app: ModelApp) -> None:
        self._app = app
        self._noticed = -math.inf
        self._pending: set[str] = set()
        self._agents_seen: set[str] | None = None

    def sync(self) -> None:
        model = self._app.model
        snapshot = model.snapshot
        for notice in snapshot.notices:
            if notice.at > max(self._noticed, snapshot.monotonic - _FRESH_NOTICE):
                self._noticed = notice.at
                self._app.say(notice.text, error=True)
        for message in snapshot.messages:
            if message.id in self._pending and not message.is_pending:
                session = model.session(message.session_key)
                whom, why = (
                    f" to {session.project}" if session else "",
                    f": {message.why}" * bool(message.why),
                )
                self._app.say(
                    f"Message{whom} {message.state}{why}.", error=message.state is not Delivery.ARRIVED
                )
        self._pending = {message.id for message in snapshot.messages if message.is_pending}
        running = {row.agent for row in snapshot.sessions if not row.host}
        is_at_leisure = model.loaded and not model.passing and not snapshot.requests
        if is_at_leisure and (self._agents_seen is None or running - self._agents_seen):
            self._agents_seen = running | (self._agents_seen or set())
            self._find_newcomers()

    def _find_newcomers(self) -> None:
        from sayso.setup import new_agents

        if new := new_agents.take():
            *most, last = (agent.title for agent in new)
            names = f"{', '.join(most)} and {last}" if most else last
            key = self._app.model.keymap.shown("settings")
            # Not `say`, which would repeat it on a card, where the key does nothing.
            self._app.notify(f"Found {names}. Press {key} to turn hooks on.", timeout=8, markup=False)
