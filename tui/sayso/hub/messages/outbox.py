"""Messages to sessions. Each waits until its session's turn has ended, and is sent once."""

import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import anyio

from sayso import agents
from sayso.core.events import Facts, SessionKey
from sayso.core.session_state import busy_with
from sayso.hub.messages import paste
from sayso.protocol.snapshot import Delivery, MessageView
from sayso.protocol.wire import UserError
from sayso.tmux.server import TmuxError

if TYPE_CHECKING:
    from sayso.hub.hub import Hub

LONGEST = 20_000
_MOST_QUEUED = 8  # for one session
_MOST_PAST = 16
_EVERY = 0.5
_ARRIVES_WITHIN = 15.0
_PRESSES = 3
_PRESS_AGAIN_AFTER = 3.0


@dataclass(eq=False, slots=True)
class _Message:
    key: SessionKey
    view: MessageView


class Outbox:
    def __init__(self, hub: "Hub") -> None:
        self._hub = hub
        self._messages: list[_Message] = []

    def views(self) -> tuple[MessageView, ...]:
        return tuple(message.view for message in self._messages)

    def post(self, key: SessionKey, text: str) -> MessageView:
        """Raises UserError."""
        session = self._hub.board.sessions.get(key)
        if session is None:
            raise UserError("that session has ended")
        if not 0 < len(text.strip()) <= LONGEST:
            raise UserError(f"a message has 1 to {LONGEST:,} characters")
        if key not in self._hub.inboxes and (why := paste.impossible(key.agent, session.facts)):
            raise UserError(why)
        if sum(each.key == key and each.view.is_pending for each in self._messages) >= _MOST_QUEUED:
            raise UserError(f"{_MOST_QUEUED} messages already wait for that session")
        view = MessageView(
            secrets.token_hex(4), str(key), text.strip(), Delivery.QUEUED, busy_with(session, time.time())
        )
        past = [each for each in self._messages if not each.view.is_pending][:-_MOST_PAST]
        self._messages = [*(each for each in self._messages if each not in past), _Message(key, view)]
        self._hub.touch()
        return view

    def inherit(self, messages: Iterable[MessageView]) -> None:
        """Take over the queue of a hub that has quit. One that was on its way is not sent again."""
        keys = {str(key): key for key in self._hub.board.sessions}
        for view in messages:
            if view.is_pending and view.session_key in keys:
                is_lost = view.state is Delivery.SENDING
                kept = (
                    replace(view, state=Delivery.UNCONFIRMED, why="Sayso quit meanwhile") if is_lost else view
                )
                self._messages.append(_Message(keys[view.session_key], kept))
        self._hub.touch()

    def recall(self, message_id: str) -> None:
        queued = [each for each in self._messages if each.view.state is Delivery.QUEUED]
        if (found := next((each for each in queued if each.view.id == message_id), None)) is None:
            raise UserError("that message has left the queue")
        self._messages.remove(found)

    def _mark(self, message: _Message, state: Delivery, why: str = "") -> None:
        if (message.view.state, message.view.why) != (state, why):
            message.view = replace(message.view, state=state, why=why)
            self._hub.touch()

    def _heads(self) -> list[_Message]:
        """Each session's next message, unless one is on its way."""
        first = {each.key: each for each in reversed(self._messages) if each.view.is_pending}
        return [each for each in first.values() if each.view.state is Delivery.QUEUED]

    async def run(self) -> None:
        async with anyio.create_task_group() as tasks:
            while True:
                await self._hub.until(self._heads)
                for message in self._heads():
                    if await self._is_due(message) and message in self._messages:
                        self._mark(message, Delivery.SENDING)
                        tasks.start_soon(self._deliver, message)
                await anyio.sleep(_EVERY)

    def _facts(self, key: SessionKey) -> Facts:
        """Raises UserError once the session has ended."""
        if session := self._hub.board.sessions.get(key):
            return replace(session.facts)
        raise UserError("the session has ended")

    def _pane_facts(self, key: SessionKey) -> Facts:
        facts, sessions = self._facts(key), self._hub.board.sessions.values()
        shown_by = facts.window or facts.process
        if sum((each.facts.window or each.facts.process) == shown_by for each in sessions) > 1:
            raise UserError("its pane holds several sessions")
        return facts

    def _busy_with(self, key: SessionKey) -> str:
        self._facts(key)
        return busy_with(self._hub.board.sessions[key], time.time())

    async def _is_due(self, message: _Message) -> bool:
        key = message.key
        try:
            if not (why := self._busy_with(key)):
                await self._hub.look()
                why = self._busy_with(key)
            if not why and key not in self._hub.inboxes:
                why = await anyio.to_thread.run_sync(paste.obstacle, key.agent, self._pane_facts(key))
        except (UserError, TmuxError) as error:
            self._mark(message, Delivery.FAILED, str(error))
            return False
        self._mark(message, Delivery.QUEUED, why)
        return not why

    async def _deliver(self, message: _Message) -> None:
        key, text, sent_at = message.key, message.view.text, time.time()
        try:
            if send := self._hub.inboxes.get(key):
                await send(text)
            else:
                await anyio.to_thread.run_sync(paste.paste, key.agent, self._pane_facts(key), text)
                await self._submit(key, text, sent_at)
        except (UserError, TmuxError, OSError) as error:
            self._mark(message, Delivery.FAILED, str(error) or f"{agents.title(key.agent)} did not take it")
            return
        if await self._begins(key, sent_at, _ARRIVES_WITHIN):
            self._mark(message, Delivery.ARRIVED)
        else:
            self._mark(message, Delivery.UNCONFIRMED, "no turn began; look at its pane")

    async def _submit(self, key: SessionKey, text: str, sent_at: float) -> None:
        """A busy agent can drop an Enter, so it is pressed again while the text stays in the box."""
        for press in range(_PRESSES):
            # The freshest evidence, since Enter in a dialog approves it.
            await self._hub.look()
            why = self._busy_with(key) or await anyio.to_thread.run_sync(
                paste.submit, key.agent, self._pane_facts(key), text
            )
            if why and not press:
                raise UserError(f"{why}, so Enter was not pressed")
            if why or await self._begins(key, sent_at, _PRESS_AGAIN_AFTER):
                return

    async def _begins(self, key: SessionKey, since: float, within: float) -> bool:
        with anyio.move_on_after(within):
            await self._hub.until(lambda: self._has_begun(key, since))
        return self._has_begun(key, since)

    def _has_begun(self, key: SessionKey, since: float) -> bool:
        session = self._hub.board.sessions.get(key)
        return session is not None and session.turn is not None and session.turn.at >= since
