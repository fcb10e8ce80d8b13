"""What happens in a bot's chats, each thing once and in order."""

from collections import deque
from typing import Any

import anyio
import msgspec

from sayso.phone.services.telegram.bot import Bot
from sayso.phone.services.telegram.replies import shaped

POLL_SECONDS = 25  # a dead connection goes unnoticed for this long, plus the timeout
EMPTY_POLL_GAP = 1.0  # for a server that does not hold a poll


class User(msgspec.Struct):
    id: int


class Chat(msgspec.Struct):
    id: int
    type: str = ""


class MessageId(msgspec.Struct):
    message_id: int


class Message(MessageId):
    chat: Chat
    sender: User | None = msgspec.field(name="from", default=None)
    text: str = ""
    reply_to_message: MessageId | None = None
    forward_origin: Any = None
    forward_date: Any = None  # from a server older than Bot API 7
    via_bot: Any = None

    @property
    def own_text(self) -> str:
        """Empty unless the sender wrote it."""
        if (self.forward_origin, self.forward_date, self.via_bot) != (None, None, None):
            return ""
        return self.text


class Tap(msgspec.Struct):
    id: str
    sender: User = msgspec.field(name="from")
    message: Message
    data: str


class Update(msgspec.Struct):
    message: Message | None = None
    callback_query: Tap | None = None


class _Numbered(msgspec.Struct):
    """Only the number must be readable, so that one odd update does not hold up the rest."""

    update_id: int
    message: Any = None
    callback_query: Any = None


class Updates:
    """Telegram keeps an update until a later call's offset has passed it."""

    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._offset = 0
        self.unread: deque[Update] = deque()

    async def skip_backlog(self) -> None:
        await self._fetch(offset=-1, seconds=0)
        self.unread.clear()

    async def fetch(self) -> None:
        """Add what is there now to `unread`."""
        await self._fetch(self._offset, seconds=0)

    async def wait(self) -> None:
        """Add what comes next to `unread`, or nothing if the poll runs out."""
        started = anyio.current_time()
        await self._fetch(self._offset, POLL_SECONDS)
        if not self.unread:
            await anyio.sleep_until(started + EMPTY_POLL_GAP)

    async def _fetch(self, offset: int, seconds: int) -> None:
        poll = {"offset": offset, "timeout": seconds, "allowed_updates": ["message", "callback_query"]}
        found = await self._bot.call("getUpdates", list[_Numbered], poll, held_for=seconds)
        # An offset is used once: after a quiet week the numbers start again, perhaps lower.
        self._offset = max((each.update_id + 1 for each in found), default=0)
        for each in found:
            self.unread.append(Update(shaped(each.message, Message), shaped(each.callback_query, Tap)))
