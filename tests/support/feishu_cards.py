"""Which cards the stand-in for Feishu takes, and how a phone draws them."""

import re
from dataclasses import dataclass

MAX_ELEMENTS = 200
MAX_LABEL_CHARS = 100
TITLE_CHARS_DRAWN = 80


@dataclass
class CardMessage:
    id: str
    card: dict
    buzzed: bool = True  # a bot cannot send quietly

    @property
    def text(self):
        title = _drawn(self.card["header"]["title"])[:TITLE_CHARS_DRAWN]
        return "\n".join([title, *(_drawn(element["text"]) for element in self._elements("div"))])

    @property
    def buttons(self):
        buttons = self._elements("button")
        return {_drawn(button["text"]): button["behaviors"][0]["value"]["token"] for button in buttons}

    def _elements(self, tag):
        return [element for element in self.card["body"]["elements"] if element["tag"] == tag]


def _drawn(text):
    lines = [re.sub(" +", " ", line).lstrip(" ") for line in text["content"].split("\n")]
    return "\n".join(lines).replace("\u00a0", " ")


def check_card(card):
    """Raises AssertionError, KeyError or TypeError. Markup is refused, though Feishu would draw it."""
    assert card["schema"] == "2.0"
    assert set(card) <= {"schema", "config", "header", "body"}
    assert card["config"]["update_multi"] is True
    assert _count_tags(card) <= MAX_ELEMENTS
    _check_text(card["header"]["title"])
    for element in card["body"]["elements"]:
        _check_text(element["text"])
        if element["tag"] == "div":
            assert set(element) == {"tag", "text"}
        else:
            _check_button(element)


def _check_text(text):
    # `lines` would fold it.
    assert set(text) == {"tag", "content"}
    assert text["tag"] == "plain_text"
    assert isinstance(text["content"], str)


def _check_button(button):
    assert button["tag"] == "button"
    assert set(button) <= {"tag", "type", "width", "text", "behaviors"}
    assert button.get("type", "default") in ("default", "primary", "danger")
    assert len(button["text"]["content"]) <= MAX_LABEL_CHARS
    (behavior,) = button["behaviors"]
    assert behavior["type"] == "callback"
    assert isinstance(behavior["value"], dict)


def _count_tags(value):
    if isinstance(value, list):
        return sum(map(_count_tags, value))
    if isinstance(value, dict):
        return int("tag" in value) + _count_tags(list(value.values()))
    return 0
