"""A strict stand-in for Telegram, from the user's side. `api` is the bot's side."""

import itertools
import re
import time
from urllib.parse import parse_qs, urlsplit

from sayso.phone.settings import TelegramSettings
from tests.support.telegram_bot_api import BOT_NAME, TOKEN, USER_ID, BotApi
from tests.support.waiting import until

STRANGER_ID = 6_000_000_002
GROUP = {"id": -1_000_000_000_003, "type": "supergroup"}
_BETWEEN_POLLS = 5.0  # a bot that has not polled for this long has stopped


class TelegramService:
    token = TOKEN

    def __enter__(self):
        self.api = BotApi()
        self.url = self.api.url
        self._tap_ids = itertools.count(1)
        return self

    def __exit__(self, *_):
        self.api.close()

    def settings(self, after=0.0):
        return TelegramSettings(token=TOKEN, user_id=USER_ID, chat_id=USER_ID, api=self.url, after=after)

    @property
    def messages(self):
        """The bot's, oldest first. Each follows later edits."""
        with self.api.changed:
            return list(self.api.chat.values())

    @property
    def is_listening(self):
        return self.api.poll is not None and self.api.failure is None

    def fail(self, how):
        assert how in ("down", "slow", "rate", "revoked", None)
        with self.api.changed:
            self.api.failure = how
            self.api.changed.notify_all()

    def tap(self, message, token, *, stranger=False, chat=None):
        """The line that the user sees, if one came. A stranger taps in the user's chat, the harder case."""
        tap_id = str(next(self._tap_ids))
        self.api.open_taps.add(tap_id)
        tapped = {"message_id": int(message.id), "date": 1, "chat": chat or _private_chat(USER_ID)}
        tap = {"id": tap_id, "from": _user(stranger), "message": tapped, "data": token}
        update = self.api.add_update("callback_query", tap)
        until(lambda: tap_id in self.api.lines or self._is_settled(update))
        return self.api.lines.get(tap_id)

    def write(self, text, *, reply_to=None, stranger=False, **fields):
        """Returns once the product has dealt with it, or at once if nothing listens."""
        if reply_to is not None:
            fields["reply_to_message"] = {"message_id": int(reply_to.id), "text": reply_to.text}
        update = self.post(text, stranger=stranger, **fields)
        until(lambda: self._is_settled(update))

    def accept(self, link, **fields):
        """Follow a pairing link. It does not wait, so `invite` may call it."""
        parts = urlsplit(link)
        assert parts[:3] == ("https", "t.me", f"/{BOT_NAME}")
        (code,) = parse_qs(parts.query)["start"]
        assert re.fullmatch(r"[A-Za-z0-9_-]{1,64}", code)
        self.post(f"/start {code}", **fields)

    def post(self, text, *, stranger=False, kind="message", **fields):
        """Write without waiting. `fields` are those of Telegram's Message."""
        sender = _user(stranger)
        message = {
            "message_id": next(self.api.message_ids),
            "date": 1,  # nothing may depend on the clocks agreeing
            "from": sender,
            "chat": _private_chat(sender["id"]),
            "text": text,
        }
        return self.api.add_update(kind, message | fields)

    def _is_settled(self, update):
        """Whether the bot has confirmed it, or is not about to."""
        api = self.api
        with api.changed:
            if update not in api.updates or api.failure:
                return True
            if api.poll or update["update_id"] in api.fetched:
                return False
            return time.monotonic() - api.polled_at > _BETWEEN_POLLS


def _user(stranger):
    return {"id": STRANGER_ID if stranger else USER_ID, "is_bot": False, "first_name": "Ada"}


def _private_chat(user_id):
    return {"id": user_id, "type": "private"}
