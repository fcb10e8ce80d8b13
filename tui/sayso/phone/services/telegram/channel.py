"""The phone channel: one bot, and its private chat with the paired account."""

import contextlib
import math
from typing import NoReturn

import anyio
import msgspec

from sayso.phone.channel import Listener, PhoneChannel, PhoneError
from sayso.phone.message import PhoneMessage
from sayso.phone.services.telegram import layout
from sayso.phone.services.telegram.bot import Bot
from sayso.phone.services.telegram.replies import Conflict, NotModified, webhook_error
from sayso.phone.services.telegram.updates import Chat, Message, MessageId, Tap, Updates, User
from sayso.phone.settings import TelegramSettings

SEND_GAP = 1.0  # Telegram allows about one message a second in a chat
CALM_SECONDS = 45.0  # with no conflict for this long, a rival counts as gone
RIVAL_GAP = 5.0  # well under that, so that two hubs keep noticing each other


class _Webhook(msgspec.Struct):
    url: str


class TelegramChannel(PhoneChannel):
    def __init__(self, settings: TelegramSettings) -> None:
        self._settings = settings
        self._bot = Bot(settings.token, settings.api, settings.proxy)
        self._updates = Updates(self._bot)
        self._has_skipped_backlog = False
        self._has_rival = False
        self._sending = anyio.Lock()
        self._next_send = -math.inf

    def fits(self, message: PhoneMessage) -> bool:
        return layout.fits(message)

    async def send(self, message: PhoneMessage) -> str:
        return await self._write("sendMessage", message, disable_notification=message.is_quiet)

    async def replace(self, message_id: str, message: PhoneMessage) -> None:
        if not message_id.isdecimal():
            raise PhoneError("Telegram has no such message", is_about_message=True)
        with contextlib.suppress(NotModified):
            await self._write("editMessageText", message, message_id=int(message_id))

    async def listen(self, listener: Listener) -> NoReturn:
        try:
            await self._connect(listener)
            listener.on_connected()
            while True:
                await self._report(listener)
                await self._updates.wait()
        except Conflict:
            self._has_rival = True
            raise

    async def check(self) -> None:
        # Asking for updates would cut a hub off.
        webhook = await self._bot.call("getWebhookInfo", _Webhook, {})
        if webhook.url:
            raise webhook_error()

    async def aclose(self) -> None:
        await self._bot.aclose()

    async def _write(self, method: str, message: PhoneMessage, **parameters: object) -> str:
        if not self.fits(message):
            raise PhoneError("the message does not fit Telegram's limits", is_about_message=True)
        parameters.update(layout.content(message), chat_id=self._settings.chat_id)
        async with self._sending:
            await anyio.sleep_until(self._next_send)
            self._next_send = anyio.current_time() + SEND_GAP
        sent = await self._bot.call(method, MessageId, parameters)
        return str(sent.message_id)

    async def _connect(self, listener: Listener) -> None:
        if self._has_skipped_backlog:
            await self._updates.fetch()
        else:
            await self._updates.skip_backlog()
            self._has_skipped_backlog = True
        if self._has_rival:
            await self._outlast_rival(listener)
            self._has_rival = False

    async def _outlast_rival(self, listener: Listener) -> None:
        """The newest poll always wins, so one that works does not show that the rival has gone."""
        calm_since = anyio.current_time()
        while anyio.current_time() - calm_since < CALM_SECONDS:
            await self._report(listener)
            try:
                await self._updates.wait()
            except Conflict:
                await anyio.sleep(RIVAL_GAP)
                calm_since = anyio.current_time()

    async def _report(self, listener: Listener) -> None:
        while self._updates.unread:
            update = self._updates.unread.popleft()
            if update.callback_query:
                await self._report_tap(update.callback_query, listener)
            elif update.message:
                await self._report_text(update.message, listener)

    async def _report_tap(self, tap: Tap, listener: Listener) -> None:
        if not self._is_paired(tap.sender, tap.message.chat):
            return
        line = await listener.on_tap(tap.data, str(tap.message.message_id))
        # The tap has counted. If it is too old to acknowledge, only the line is lost.
        with contextlib.suppress(PhoneError):
            answer = {"callback_query_id": tap.id, "text": layout.acknowledgement(line)}
            await self._bot.call("answerCallbackQuery", bool, answer)

    async def _report_text(self, message: Message, listener: Listener) -> None:
        text = message.own_text
        if not text or not self._is_paired(message.sender, message.chat):
            return
        if text.partition(" ")[0] == "/start":
            return  # Telegram writes it, when the user pairs or unblocks the bot
        reply_to = ""
        if message.reply_to_message:
            reply_to = str(message.reply_to_message.message_id)
        await listener.on_text(text, reply_to)

    def _is_paired(self, sender: User | None, chat: Chat) -> bool:
        return sender == User(self._settings.user_id) and chat.id == self._settings.chat_id
