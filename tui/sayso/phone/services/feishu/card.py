"""A phone message as one of Feishu's cards. All text goes in `plain_text` elements, which have no markup."""

import re

from sayso.core.jsonio import Json
from sayso.phone.message import Button, PhoneMessage

TOKEN_KEY = "token"

# Feishu takes 200 elements. A paragraph, a button and the header are two each, with their text.
MAX_ROWS = 99

# A phone cuts a title or a label that is much wider. UTF-8 bytes are a safe measure of width.
_WHOLE_TITLE_BYTES = 60
_WHOLE_LABEL_BYTES = 32
_MAX_CAPTION_CHARS = 100

_BUTTON_TYPES = {"plain": "default", "allow": "primary", "deny": "danger"}
# The app drops spaces at the start of a line, and draws a run of them as one.
_COLLAPSING_SPACES = re.compile(r"^ +| {2,}", re.MULTILINE)
_NO_BREAK_SPACE = "\u00a0"


def card_of(message: PhoneMessage) -> Json:
    """A title or a label that a phone might cut is also in the body, whole."""
    paragraphs = [paragraph.text for paragraph in message.body]
    if _may_be_cut(message.title, _WHOLE_TITLE_BYTES):
        paragraphs.insert(0, message.title)

    buttons = []
    for position, button in enumerate(message.buttons, start=1):
        label = button.label
        if _may_be_cut(label, _WHOLE_LABEL_BYTES):
            # The number tells apart two labels that start alike.
            label = f"[{position}] {label}"
            paragraphs.append(label)
        buttons.append(_button(button, label))

    texts = [{"tag": "div", "text": _plain_text(paragraph)} for paragraph in paragraphs if paragraph]
    return {
        "schema": "2.0",
        # Only a card with `update_multi` can be patched. A forwarded one would take its tokens along.
        "config": {"update_multi": True, "enable_forward": False},
        "header": {"title": _caption(message.title)},
        "body": {"elements": texts + buttons},
    }


def _may_be_cut(text: str, whole_bytes: int) -> bool:
    return "\n" in text or len(text.encode(errors="replace")) > whole_bytes


def _button(button: Button, label: str) -> Json:
    return {
        "tag": "button",
        "type": _BUTTON_TYPES[button.style],
        "width": "fill",
        "text": _caption(label),
        "behaviors": [{"type": "callback", "value": {TOKEN_KEY: button.token}}],
    }


def _caption(text: str) -> Json:
    line = text.replace("\n", " ")
    if len(line) > _MAX_CAPTION_CHARS:
        line = line[: _MAX_CAPTION_CHARS - 1] + "…"
    return _plain_text(line)


def _plain_text(text: str) -> Json:
    spaced = _COLLAPSING_SPACES.sub(lambda spaces: _NO_BREAK_SPACE * len(spaces[0]), text)
    return {"tag": "plain_text", "content": spaced}
