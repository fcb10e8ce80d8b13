"""The tokens in Gemini CLI's transcripts and saved output. Older versions write one document, not lines."""

import hashlib
from collections.abc import Iterable, Iterator

from sayso.agents.kit.token_counts import count, time_of, with_total
from sayso.core.jsonio import Json, table, tables, text
from sayso.core.usage import Spend, Tokens

MARKERS = (b'"tokens"', b'"projectHash"', b'"stats"')


class GeminiSpendReader:
    """Reads spends from the records of one transcript, in order. The first names the folder by a hash."""

    def __init__(self, project_paths: Iterable[str]) -> None:
        self._project_paths = project_paths
        self._folder = ""

    def __call__(self, record: Json) -> Iterator[Spend]:
        if project_hash := text(record, "projectHash"):
            self._folder = self._project_with_hash(project_hash)
        at = time_of(record, "timestamp", "startTime", "lastUpdated")
        for message in (record, *tables(record, "messages")):
            counts = table(message, "tokens")
            if text(message, "type") == "gemini" and counts:
                sent_at = time_of(message, "timestamp", "created_at") or at
                yield Spend(text(message, "id"), sent_at, self._folder, _message_tokens(counts))
        if statistics := table(record, "stats") or table(table(record, "result"), "stats"):
            models = table(statistics, "models")
            by_model = {model: table(table(models, model), "tokens") for model in models}
            if not any(by_model.values()):
                by_model = {"": statistics}
            for model, counts in by_model.items():
                yield Spend("", at, self._folder, _without_overlap(counts), variant=model)

    def _project_with_hash(self, project_hash: str) -> str:
        for path in self._project_paths:
            if hashlib.sha256(path.encode(errors="replace")).hexdigest() == project_hash:
                return path
        return ""


def _message_tokens(counts: Json) -> Tokens:
    """Whether the input includes the cache shows only in the total."""
    tokens = _as_given(counts)
    if _total(counts) == tokens.input + tokens.output:
        return _without_overlap(counts)
    return with_total(tokens, _total(counts))


def _without_overlap(counts: Json) -> Tokens:
    """For an input that includes the cache."""
    tokens = _as_given(counts)
    return with_total(tokens._replace(input=max(tokens.input - tokens.cached, 0)), _total(counts))


def _as_given(counts: Json) -> Tokens:
    prompt = count(counts, "input", "prompt", "input_tokens", "prompt_tokens")
    reply = count(counts, "output", "candidates", "output_tokens", "candidates_tokens")
    thoughts = count(counts, "thoughts", "reasoning", "thoughts_tokens", "reasoning_tokens")
    return Tokens(
        input=prompt + count(counts, "tool", "tool_tokens"),
        cached=count(counts, "cached", "cached_tokens"),
        output=reply + thoughts,
    )


def _total(counts: Json) -> int:
    return count(counts, "total", "total_tokens")
