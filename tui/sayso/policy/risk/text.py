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
# Each looks back from just after a suspect character, and matches where that character is at home.
_AT_HOME = (
    "(?<=\r)\n",
    "(?<=\\A\ufeff)",
    f"(?<=[{_EMOJI}][\ufe0e\ufe0f])",
    "(?<=[0-9#*]\ufe0f)\u20e3",
    f"(?<=[{_EMOJI}\ufe0f]\u200d)[{_EMOJI}]",
    f"(?<=[{_IDEOGRAPHS}][\ufe00-\ufe0f\U000e0100-\U000e01ef])",
    f"(?<=[{_JOINING}][\u200c\u200d])",
    f"(?<=[{_RIGHT_TO_LEFT}][\u200e\u200f\u061c])",
)
# England, Scotland and Wales are the only flags that are spelled with tag characters.
_TAG_FLAGS = tuple(
    "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in f"{region}\x7f")
    for region in ("gbeng", "gbsct", "gbwls")
)


def text_risks(text: str) -> tuple[Risk, ...]:
    if text.isascii():
        # Much faster than a regular expression, for the usual case.
        if not text.encode().translate(None, _HARMLESS_ASCII) and text.count("\r") == text.count("\r\n"):
            return ()
    elif "\U0001f3f4" in text:
        for flag in _TAG_FLAGS:
            text = text.replace(flag, "\U0001f3f4")
    match = _hidden().search(text)
    if match is None:
        return ()
    name = unicodedata.name(match[0], "a control character").lower()
    line = text.count("\n", 0, match.start()) + 1
    return (Risk("hidden-characters", f"line {line} holds U+{ord(match[0]):04X} ({name})"),)


@cache
def _hidden() -> re.Pattern[str]:
    return re.compile(f"[{_SUSPECT}](?!{'|'.join(_AT_HOME)})")
