"""Pairing: whoever starts the bot with a fresh code becomes the one account that it listens to."""

import contextlib
import re
import secrets
from collections.abc import Callable
from typing import Annotated

import anyio
import msgspec

from sayso.phone.channel import Invitation, PhoneError
from sayso.phone.services.telegram.bot import Bot
from sayso.phone.services.telegram.replies import BadToken, Conflict
from sayso.phone.services.telegram.updates import Updates
from sayso.phone.settings import TELEGRAM_API, TelegramSettings

WAIT_MINUTES = 5.0

_PASTED_TOKEN = re.compile(r"(?:bot)?([0-9]+:[A-Za-z0-9_-]+)", re.IGNORECASE)
_PASTED_EXTRAS = re.compile(r"""[\s"'`“”‘’<>]""")


class _Profile(msgspec.Struct):
    username: Annotated[str, msgspec.Meta(pattern=r"\A[A-Za-z0-9_]+\Z")]


async def pair(
    token: str, invite: Callable[[Invitation], None], *, api: str = TELEGRAM_API, proxy: str = ""
) -> TelegramSettings:
    """Raises PhoneError."""
    token = _tidied(token)
    async with contextlib.aclosing(Bot(token, api, proxy)) as bot:
        try:
            user_id, chat_id = await _meet(bot, invite)
        except BadToken:
            raise PhoneError("Telegram does not know that bot token. Copy it again from @BotFather") from None
        except Conflict:
            raise PhoneError(
                "another Sayso or program listens to this bot. Stop it while you pair, or make a new bot"
            ) from None
    return TelegramSettings(token=token, user_id=user_id, chat_id=chat_id, api=api, proxy=proxy)


def _tidied(pasted: str) -> str:
    found = _PASTED_TOKEN.fullmatch(_PASTED_EXTRAS.sub("", pasted))
    if not found:
        raise PhoneError("that is not a bot token. Copy it from @BotFather; it looks like 123456789:AbC…")
    return found[1]


async def _meet(bot: Bot, invite: Callable[[Invitation], None]) -> tuple[int, int]:
    """Returns the ids of the user and the chat."""
    profile = await bot.call("getMe", _Profile, {})
    updates = Updates(bot)
    await updates.fetch()  # a webhook shows here, before the user has reached for the phone
    code = secrets.token_urlsafe(16)
    link = f"https://t.me/{profile.username}?start={code}"
    invite(Invitation(link, "Open the link on your phone, then tap Start in Telegram."))
    with anyio.move_on_after(WAIT_MINUTES * 60):
        return await _wait_for(f"/start {code}", updates)
    raise PhoneError(
        f"nobody tapped Start within {WAIT_MINUTES:g} minutes. Run `sayso phone add telegram` again"
    )


async def _wait_for(text: str, updates: Updates) -> tuple[int, int]:
    while True:
        await updates.wait()
        while updates.unread:
            message = updates.unread.popleft().message
            if message and message.sender and message.chat.type == "private" and message.own_text == text:
                return message.sender.id, message.chat.id
