"""Whatever Telegram replies, the channel raises only PhoneError, and shows no bot token."""

import contextlib
from unittest import mock

import anyio
import httpx

from sayso.phone.channel import PhoneError
from sayso.phone.message import PhoneMessage
from sayso.phone.services import http
from sayso.phone.services.telegram import updates
from sayso.phone.services.telegram.channel import TelegramChannel
from sayso.phone.settings import TelegramSettings

_SETTINGS = TelegramSettings(token="1:the-secret", user_id=7, chat_id=7, api="http://127.0.0.1")
_MESSAGE = {"message_id": 3, "from": {"id": 7}, "chat": {"id": 7, "type": "private"}, "text": "go on"}
_UPDATES = [
    {"update_id": 1, "message": {**_MESSAGE, "reply_to_message": _MESSAGE}},
    {"update_id": 2, "callback_query": {"id": "9", "from": {"id": 7}, "message": _MESSAGE, "data": "yes"}},
]
_REFUSAL = {"ok": False, "description": "no /bot1:the-secret", "parameters": {"retry_after": 3}}
_REPLIES = (
    *[(200, {"ok": True, "result": _UPDATES})] * 6,
    (200, {"ok": True, "result": _MESSAGE}),
    (200, {"ok": True, "result": {"url": ""}}),
    *((status, _REFUSAL) for status in (400, 403, 409, 429)),
)


class _Ears:
    has_heard = False

    def on_connected(self):
        pass

    async def on_text(self, text, reply_to=""):
        assert isinstance(text, str) and isinstance(reply_to, str)
        self.has_heard = True

    async def on_tap(self, token, message_id=""):
        await self.on_text(token, message_id)
        return token


def make(chance):
    status, reply = chance.choice(_REPLIES)
    return status, chance.json(reply)


def check(status, body):
    replies = [httpx.Response(status, content=body) for _ in range(6)]

    def reply(_):
        if not replies:
            raise httpx.ConnectError("no more")
        return replies.pop()

    client = httpx.AsyncClient(transport=httpx.MockTransport(reply))
    with (
        mock.patch.object(http, "new_client", lambda _: client),
        mock.patch.object(updates, "EMPTY_POLL_GAP", 0),
    ):
        return anyio.run(_use_channel)


async def _use_channel():
    ears = _Ears()
    async with contextlib.aclosing(TelegramChannel(_SETTINGS)) as channel:
        for call in (channel.send(PhoneMessage("t")), channel.check(), channel.listen(ears)):
            try:
                await call
            except PhoneError as error:
                assert str(error).isprintable() and "the-secret" not in str(error)
                assert 0 <= error.retry_after <= 24 * 3600
    return "heard" if ears.has_heard else "refused"
