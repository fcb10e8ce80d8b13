"""The tokens in Claude Code's transcripts."""

from collections.abc import Iterator
from typing import NamedTuple

from sayso.agents.base import timestamp
from sayso.agents.kit.token_counts import count
from sayso.core.jsonio import Json, table, tables, text
from sayso.core.usage import Spend, Tokens

_CACHE_LIFETIMES = ("ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens")


class _Reply(NamedTuple):
    """What the lines of one reply share. It has a line for each of its blocks."""

    message_id: str
    input: int
    cached: int


class ClaudeSpendReader:
    """Reads spends from the lines of one transcript, in order."""

    def __init__(self) -> None:
        self._reply: _Reply | None = None
        self._reply_started = ""

    def __call__(self, record: Json) -> Iterator[Spend]:
        # Older versions keep a subagent's lines inside their parent's progress lines.
        line = table(table(record, "data"), "message") or record
        message = table(line, "message")
        usage = table(message, "usage")
        if not usage:
            return
        written = text(line, "timestamp") or text(record, "timestamp")
        message_id = text(message, "id") or text(line, "uuid")
        tokens = _tokens(usage)
        reply = _Reply(message_id, tokens.input, tokens.cached)
        if reply != self._reply:
            self._reply = reply
            self._reply_started = written
        spend = Spend(
            id=message_id,
            at=timestamp(written),
            folder=text(record, "cwd"),
            tokens=tokens,
            variant=text(line, "requestId") or self._reply_started,
            may_be_replay=line.get("isSidechain") is True,
        )
        yield spend
        # An advisor is another model, and the reply's own counts leave it out.
        for index, step in enumerate(tables(usage, "iterations")):
            if text(step, "type") == "advisor_message":
                yield spend._replace(variant=f"{spend.variant} advisor {index}", tokens=_tokens(step))


def _tokens(usage: Json) -> Tokens:
    by_lifetime = sum(count(table(usage, "cache_creation"), name) for name in _CACHE_LIFETIMES)
    cache_written = by_lifetime or count(usage, "cache_creation_input_tokens")
    return Tokens(
        input=count(usage, "input_tokens") + cache_written,
        cached=count(usage, "cache_read_input_tokens"),
        output=count(usage, "output_tokens"),
    )
