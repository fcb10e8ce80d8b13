"""What a reply of the Bot API means: its result, or a PhoneError with the cure."""

from typing import Any, TypeVar

import msgspec

from sayso.core import jsonio
from sayso.core.text import one_line
from sayso.phone.channel import PhoneError

_T = TypeVar("_T")

_USUAL_RETRY_AFTER = 5.0
_MAX_RETRY_AFTER = 24 * 3600.0
_NOT_TELEGRAM = "the reply is not Telegram's. Sign in to the network, or check the proxy and `api`"


class BadToken(PhoneError):
    """Telegram knows no such bot token."""


class Conflict(PhoneError):
    """Something else asks for the same bot's updates."""


class NotModified(PhoneError):
    """The message already reads as the edit would have it."""


class _Parameters(msgspec.Struct, frozen=True):
    retry_after: float = _USUAL_RETRY_AFTER


class _Reply(msgspec.Struct):
    ok: bool
    result: Any = None
    description: str = ""
    parameters: _Parameters = _Parameters()


def shaped(value: object, shape: type[_T]) -> _T | None:
    """None if the value has another shape."""
    try:
        return msgspec.convert(value, shape)
    except (msgspec.ValidationError, ValueError):
        return None


def webhook_error() -> PhoneError:
    return PhoneError(
        "the Telegram bot has a webhook, so its taps go to another program. "
        "Delete the webhook, or make a new bot and run `sayso phone add telegram`"
    )


def result_of(status: int, body: bytes, shape: type[_T], *, token: str) -> _T:
    """Raises PhoneError, whose text never holds the bot token."""
    if status >= 500:
        raise PhoneError(f"Telegram is down (HTTP {status}). Wait for it to come back")
    reply = _parse(body)
    if reply is None:
        raise PhoneError(_NOT_TELEGRAM)
    if not reply.ok:
        raise _refusal(status, reply, token)
    result = shaped(reply.result, shape)
    if result is None:
        raise PhoneError(_NOT_TELEGRAM)
    return result


def _parse(body: bytes) -> _Reply | None:
    try:
        return shaped(jsonio.loads(body), _Reply)
    except ValueError:
        return None


def _refusal(status: int, reply: _Reply, token: str) -> PhoneError:
    said = reply.description
    if status in (401, 404):  # 404 is for a bot token that is malformed
        return BadToken(
            "Telegram refuses the bot token, which may be revoked. "
            "Get a new one from @BotFather and run `sayso phone add telegram`"
        )
    if status == 403 and "blocked" in said:
        return PhoneError("the bot is blocked in Telegram. Open its chat and unblock it")
    if status == 403 or "chat not found" in said:
        return PhoneError(
            "the Telegram bot cannot write to the paired chat. Remove the channel, and add it again"
        )
    if status == 409 and "getUpdates request" not in said and "webhook" in said.lower():
        return webhook_error()
    if status == 409:
        return Conflict("another Sayso or program listens to the same Telegram bot. Use one bot for each hub")
    if status == 429:
        wait = min(max(1.0, reply.parameters.retry_after), _MAX_RETRY_AFTER)
        return PhoneError(
            "Telegram is rate-limiting the bot. Sayso keeps trying; a longer --after sends less",
            retry_after=wait,
        )
    if "message is not modified" in said:
        return NotModified("the Telegram message has not changed", is_about_message=True)
    if "message to edit not found" in said:
        return PhoneError("the message was deleted in Telegram", is_about_message=True)
    # A proxy may quote the URL.
    secret = token.rpartition(":")[2]
    reason = one_line(said.replace(secret, "…"))
    return PhoneError(f"Telegram refused (HTTP {status}): {reason}", is_about_message=status in (400, 413))
