"""Pi's session files."""

import re
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from sayso.agents.base import timestamp
from sayso.agents.kit.session_matching import Claims, GuessingFinder, Stored
from sayso.core.events import Call, Event, Facts, Kind, Source
from sayso.core.jsonio import Json, number, table, tables, text
from sayso.core.text import ends_with_question
from sayso.core.usage import Spend, Tokens
from sayso.system import jsonl

# Resuming an old session changes only its own file, and a folder can hold hundreds.
_RESCAN_EVERY = 5


def folder_name(cwd: str) -> str:
    return "--" + re.sub(r"[/\\:]", "-", cwd.removeprefix("/")) + "--"


def read(record: Json, call: Callable[..., Call]) -> Iterator[Event | Facts]:
    kind, message = text(record, "type"), table(record, "message")
    role = text(message, "role") if kind == "message" else ""
    event = partial(Event, at=timestamp(text(record, "timestamp")), source=Source.TRANSCRIPT)
    if kind == "session_info":
        yield Facts(title=text(record, "name") or None)
    elif kind == "model_change":
        yield Facts(model=text(record, "modelId") or None)
    elif kind == "context_edit" and record.get("replacement") is None:
        yield event(Kind.THOUGHT)  # the failure before it is being retried
    elif role == "user":
        yield event(Kind.TURN_STARTED)
    elif role == "toolResult":
        yield event(Kind.CALL_ENDED, call=call(text(message, "toolCallId")))
    elif role == "assistant":
        used = _tokens(table(message, "usage")).total
        yield Facts(model=text(message, "model") or None, context_used=used or None)
        yield from _answer(message, event, call)


def _answer(message: Json, event: Callable[..., Event], call: Callable[..., Call]) -> Iterator[Event]:
    stop, blocks = text(message, "stopReason"), tables(message, "content")
    uses = [block for block in blocks if text(block, "type") == "toolCall"]
    if stop == "aborted":
        yield event(Kind.INTERRUPTED)
    elif stop == "error":
        yield event(Kind.FAILED, text=text(message, "errorMessage"))
    elif uses:
        for use in uses:
            yield event(
                Kind.CALL_MADE, call=call(text(use, "id"), text(use, "name"), table(use, "arguments"))
            )
    else:
        said = "\n\n".join(text(block, "text") for block in blocks if text(block, "type") == "text")
        yield event(Kind.REPLIED, text=said, question=ends_with_question(said))


def _tokens(usage: Json) -> Tokens:
    fresh = number(usage, "input") + number(usage, "cacheWrite")
    return Tokens(int(fresh), int(number(usage, "cacheRead")), int(number(usage, "output")))


class Spending:
    """Only a file's first line names its folder."""

    def __init__(self) -> None:
        self._folder = ""

    def __call__(self, record: Json) -> Iterator[Spend]:
        if text(record, "type") == "session":
            self._folder = text(record, "cwd")
        elif usage := table(table(record, "message"), "usage") or table(record, "usage"):
            # An id is unique only within its file. A fork copies both it and the time.
            when = text(record, "timestamp")
            yield Spend(f"{text(record, 'id')}@{when}", timestamp(when), self._folder, _tokens(usage))


class PiFinder(GuessingFinder):
    programs = ("pi",)

    def __init__(self, agent: str, claims: Claims, session_folder: Callable[[str], Path]) -> None:
        super().__init__(agent, claims)
        self._session_folder = session_folder

    def stamp(self, folder: str) -> object:
        return jsonl.stamp(self._session_folder(folder)), time.monotonic() // _RESCAN_EVERY

    def stored(self, folder: str, since: float) -> list[Stored]:
        found = []
        for entry in jsonl.entries(self._session_folder(folder)):
            stamp = jsonl.stamp(entry.path) if entry.name.endswith(".jsonl") else None
            if stamp and (updated := stamp[2] / 1e9) >= since:
                head = jsonl.first_record(entry.path) or {}
                if text(head, "id") and text(head, "cwd") == folder:
                    facts = Facts(cwd=folder, transcript=entry.path)
                    found.append(Stored(text(head, "id"), timestamp(text(head, "timestamp")), updated, facts))
        return found
