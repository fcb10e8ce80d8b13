"""The quota windows in what the agy CLI passes to its status line."""

from collections.abc import Iterator

from sayso.agents.base import QuotaReading, timestamp
from sayso.core.jsonio import Json, number, table, text

_MAX_WINDOWS = 12
_MAX_KEY_LENGTH = 40
# A quota window's key is words joined by dashes, such as "gemini-5h".
_DISPLAY_WORDS = {"gemini": "Gemini", "3p": "Other", "5h": "5-hour", "weekly": "7-day"}


def read(payload: Json, now: float) -> Iterator[QuotaReading]:
    quota = table(payload, "quota")
    for key in list(quota)[:_MAX_WINDOWS]:
        bucket = table(quota, key)
        if isinstance(bucket.get("remaining_fraction"), int | float) and not bucket.get("disabled"):
            yield _reading(key, bucket, now)


def _reading(key: str, bucket: Json, now: float) -> QuotaReading:
    words = key[:_MAX_KEY_LENGTH].split("-")
    name = " ".join(_DISPLAY_WORDS.get(word, word) for word in words)
    resets_at = timestamp(text(bucket, "reset_time"))
    seconds_left = number(bucket, "reset_in_seconds")
    if not resets_at and seconds_left:
        resets_at = now + seconds_left
    used_percent = 100 * (1 - number(bucket, "remaining_fraction"))
    return QuotaReading(name, used_percent, resets_at)
