"""A phone message as Telegram takes it: plain text, entities that style it, and rows of buttons."""

import json
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from sayso.phone.message import Button, PhoneMessage

_MAX_LENGTH = 4096
_MAX_ACKNOWLEDGEMENT = 200
_MAX_ENTITIES = 100  # Telegram ignores the rest
_MAX_BUTTONS = 100
_MAX_TOKEN_BYTES = 64
_MAX_KEYBOARD_BYTES = 10_000  # Telegram has a limit here, and publishes no figure
_ROW_WIDTH = 36  # about what a narrow phone shows
_BUTTON_PADDING = 3
_MAX_IN_ROW = 4
_GAP = "\n\n"
_BUTTON_STYLES = {"allow": "success", "deny": "danger"}

# Three combining marks that Telegram deletes from a text.
_DELETED_MARKS = {code: f"\\u{code:04x}" for code in (0x030A, 0x0333, 0x033F)}
_WORD = re.compile(r"\S+")
_TAPPABLE = re.compile(
    r"""
      (?<![A-Za-z0-9]) [/@\#$+] \w  # a command, a name, a tag or a phone number
    | :// | \b(?:tg|ton):           # a URL
    | [^.] \. [^\W\d]{2}            # a domain
    | \d \. \d{1,3} \. \d{1,3} \. \d  # an IP address
    """,
    re.VERBOSE | re.IGNORECASE,
)


class _Run(NamedTuple):
    text: str
    entity: str = ""  # its type, if it has one


def fits(message: PhoneMessage) -> bool:
    # A blank paragraph is left out, but it counts: it may be the start of a text that was cut.
    if sum(len(paragraph.text) for paragraph in message.body) > _MAX_LENGTH:
        return False
    text = _text(message)
    if not text.strip() or _length(text) > _MAX_LENGTH:
        return False
    if len(_entities(message)) > _MAX_ENTITIES or len(message.buttons) > _MAX_BUTTONS:
        return False
    if not all(_is_valid(button) for button in message.buttons):
        return False
    return _size(json.dumps(_keyboard(message.buttons), ensure_ascii=False)) <= _MAX_KEYBOARD_BYTES


def content(message: PhoneMessage) -> dict[str, object]:
    """The parameters that sending and editing share."""
    return {
        "text": _text(message),
        "entities": _entities(message),
        "link_preview_options": {"is_disabled": True},
        "reply_markup": {"inline_keyboard": _keyboard(message.buttons)},
    }


def acknowledgement(line: str) -> str:
    """As much of the line as Telegram shows after a tap."""
    if _length(line) <= _MAX_ACKNOWLEDGEMENT:
        return line
    start = line.encode("utf-16-le", "surrogatepass")[: 2 * (_MAX_ACKNOWLEDGEMENT - 1)]
    return start.decode("utf-16-le", "ignore") + "…"


def _length(text: str) -> int:
    """In UTF-16 code units, as Telegram counts."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _size(text: str) -> int:
    return len(text.encode("utf-8", "surrogatepass"))


def _blocks(message: PhoneMessage) -> list[_Run]:
    blocks = [_Run(message.title, "bold")]
    for paragraph in message.body:
        blocks.append(_Run(paragraph.text, "pre" if paragraph.is_code else ""))
    return [_Run(text.translate(_DELETED_MARKS), entity) for text, entity in blocks if text.strip()]


def _text(message: PhoneMessage) -> str:
    return _GAP.join(block.text for block in _blocks(message))


def _entities(message: PhoneMessage) -> list[dict[str, object]]:
    entities = list(_placed(_blocks(message), word_by_word=True))
    if len(entities) > _MAX_ENTITIES:
        return list(_placed(_blocks(message), word_by_word=False))
    return entities


def _placed(blocks: list[_Run], *, word_by_word: bool) -> Iterator[dict[str, object]]:
    offset = 0
    for block in blocks:
        for run in _defused(block, word_by_word=word_by_word):
            if run.entity and run.text.strip():
                yield {"type": run.entity, "offset": offset, "length": _length(run.text)}
            offset += _length(run.text)
        offset += len(_GAP)


def _defused(block: _Run, *, word_by_word: bool) -> Iterator[_Run]:
    """Telegram makes links by itself, except in code. Code may not lie inside bold."""
    if block.entity == "pre":
        yield block
        return
    spans = [word.span() for word in _WORD.finditer(block.text) if _TAPPABLE.search(word[0])]
    if spans and not word_by_word:
        spans = [(spans[0][0], spans[-1][1])]
    done = 0
    for start, end in spans:
        yield _Run(block.text[done:start], block.entity)
        yield _Run(block.text[start:end], "code")
        done = end
    yield _Run(block.text[done:], block.entity)


def _is_valid(button: Button) -> bool:
    return bool(button.label.strip()) and 0 < _size(button.token) <= _MAX_TOKEN_BYTES


def _keyboard(buttons: tuple[Button, ...]) -> list[list[dict[str, str]]]:
    rows: list[list[Button]] = []
    for button in buttons:
        if rows and _can_share_a_row([*rows[-1], button]):
            rows[-1].append(button)
        else:
            rows.append([button])
    return [[_key(button) for button in row] for row in rows]


def _can_share_a_row(buttons: list[Button]) -> bool:
    """The buttons of a row are equally wide."""
    widest = max(_width(button.label) for button in buttons)
    return len(buttons) <= _MAX_IN_ROW and len(buttons) * (widest + _BUTTON_PADDING) <= _ROW_WIDTH


def _width(label: str) -> int:
    wide = sum(unicodedata.east_asian_width(char) in "WF" for char in label)
    return len(label) + wide


def _key(button: Button) -> dict[str, str]:
    key = {"text": button.label, "callback_data": button.token}
    if button.style in _BUTTON_STYLES:
        key["style"] = _BUTTON_STYLES[button.style]
    return key
