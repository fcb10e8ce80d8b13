"""Characters that make text read differently from what it is."""

import re
import unicodedata
from functools import cache

from sayso.core.risk_label import Risk

_HARMLESS_ASCII = bytes([*b"\t\n\r\f", *range(0x20, 0x7F)])
_EMOJI = "\u00a9\u00ae\u203c\u2049\u2122-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff"
_IDEOGRAPHS = "\u3000-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff"
_JOINING = "\u0600-\u06ff\u0750-\u077f\u0900-\u0dff"  # Arabic and Indic scripts spell with joiners.
_RIGHT_TO_LEFT = "\u0590-\u08ff"
_SUSPECT = (
    "\x00-\x08\x0b\x0d-\x1f\x7f-\x9f\u00ad\u034f\u061c\u115f\u1160\u180e\u200b-\u200f\u2028-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb\U000e0000-\U000e01ef"
)
# Each looks back from just after a suspect character, and matches where ordinary text uses that character.
_LEGITIMATE_USES = (
    "(?<=\r)\n",  # A Windows line ending.
    "(?<=\\A\ufeff)",  # A byte order mark.
    f"(?<=[{_EMOJI}][\ufe0e\ufe0f])",  # An emoji in text or colour style.
    "(?<=[0-9#*]\ufe0f)\u20e3",  # A keycap.
    f"(?<=[{_EMOJI}\ufe0f]\u200d)[{_EMOJI}]",  # Joined emoji.
    f"(?<=[{_IDEOGRAPHS}][\ufe00-\ufe0f\U000e0100-\U000e01ef])",  # A variant of an ideograph.
    f"(?<=[{_JOINING}][\u200c\u200d])",  # A joiner within a word.
    f"(?<=[{_RIGHT_TO_LEFT}][\u200e\u200f\u061c])",  # A direction mark.
)
_SEARCH_STEP = 100_000
_BLACK_FLAG = "\U0001f3f4"
_TAG_OFFSET = 0xE0000  # Each ASCII character has an invisible tag character this far above it.
_CANCEL_TAG = "\U000e007f"


def _tag_flag(region: str) -> str:
    tags = "".join(chr(_TAG_OFFSET + ord(letter)) for letter in region)
    return _BLACK_FLAG + tags + _CANCEL_TAG


# England, Scotland and Wales are the only flags that are spelled with tag characters.
_TAG_FLAGS = (_tag_flag("gbeng"), _tag_flag("gbsct"), _tag_flag("gbwls"))


def text_risks(text: str) -> tuple[Risk, ...]:
    if _is_harmless_ascii(text):
        return ()
    if _BLACK_FLAG in text:
        for flag in _TAG_FLAGS:
            text = text.replace(flag, _BLACK_FLAG)
    match = _first_hidden_character(text)
    if match is None:
        return ()
    character = match[0]
    name = unicodedata.name(character, "a control character").lower()
    line = text.count("\n", 0, match.start()) + 1
    return (Risk("hidden-characters", f"line {line} holds U+{ord(character):04X} ({name})"),)


def _first_hidden_character(text: str) -> re.Match[str] | None:
    """In steps, since one search of megabytes would hold up every thread."""
    for start in range(0, len(text), _SEARCH_STEP):
        end = start + _SEARCH_STEP
        # One more, since a character is judged by the next one too.
        match = _hidden_character_pattern().search(text, start, end + 1)
        if match and match.start() < end:
            return match
    return None


def _is_harmless_ascii(text: str) -> bool:
    """The usual case, checked much faster than a regular expression could."""
    if not text.isascii():
        return False
    control_characters = text.encode().translate(None, delete=_HARMLESS_ASCII)
    return not control_characters and text.count("\r") == text.count("\r\n")


@cache
def _hidden_character_pattern() -> re.Pattern[str]:
    legitimate_use = "|".join(_LEGITIMATE_USES)
    return re.compile(f"[{_SUSPECT}](?!{legitimate_use})")
