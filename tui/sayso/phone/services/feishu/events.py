"""The two of Feishu's events that Sayso reads. Anyone who can reach the bot can cause them."""

from dataclasses import dataclass, field

from sayso.core import jsonio
from sayso.core.jsonio import Json, table, text
from sayso.phone.services.feishu.card import TOKEN_KEY


@dataclass(frozen=True, slots=True)
class Tap:
    """A tap on a button of a card."""

    id: str
    open_id: str
    chat_id: str
    message_id: str
    token: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class Text:
    """What a person typed in their own chat with the bot."""

    id: str
    open_id: str
    text: str = field(repr=False)
    reply_to: str
    typed_at: float  # by Feishu's clock


def read_event(payload: bytes) -> Tap | Text | None:
    """None for any other event, and for one that does not say who caused it."""
    envelope = jsonio.load_object(payload) or {}
    header = table(envelope, "header")
    event: Tap | Text | None = None
    if text(header, "event_type") == "card.action.trigger":
        event = _tap(text(header, "event_id"), table(envelope, "event"))
    elif text(header, "event_type") == "im.message.receive_v1":
        event = _text(table(envelope, "event"))
    if event is None or not event.open_id:
        return None
    return event


def _tap(event_id: str, event: Json) -> Tap | None:
    token = text(table(table(event, "action"), "value"), TOKEN_KEY)
    if not token:
        return None
    context = table(event, "context")
    return Tap(
        id=event_id,
        open_id=text(table(event, "operator"), "open_id"),
        chat_id=text(context, "open_chat_id"),
        message_id=text(context, "open_message_id"),
        token=token,
    )


def _text(event: Json) -> Text | None:
    message = table(event, "message")
    sender = table(event, "sender")
    if text(message, "chat_type") != "p2p" or text(sender, "sender_type") != "user":
        return None
    typed = _typed(message)
    milliseconds = text(message, "create_time")
    if not typed or not milliseconds.isdecimal():
        return None
    return Text(
        # A message that is delivered again may have a new event id.
        id=text(message, "message_id"),
        open_id=text(table(sender, "sender_id"), "open_id"),
        text=typed,
        reply_to=text(message, "parent_id"),
        typed_at=float(milliseconds) / 1000,
    )


def _typed(message: Json) -> str:
    content = jsonio.load_object(text(message, "content")) or {}
    if text(message, "message_type") == "text":
        return text(content, "text")
    # The app makes rich text of anything with a list or a code block.
    if text(message, "message_type") == "post" and isinstance(content.get("content"), list):
        lines = [text(content, "title"), *map(_rich_line, content["content"])]
        return "\n".join(lines).strip("\n")
    return ""


def _rich_line(pieces: object) -> str:
    if not isinstance(pieces, list):
        return ""
    return "".join(text(piece, "text") for piece in pieces if isinstance(piece, dict))
