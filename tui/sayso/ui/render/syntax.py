"""Syntax colours for source code, from Pygments' tokens."""

import contextlib
import gc
import signal
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Protocol

Token = tuple[str, str]  # some text, and the name of its colour in the palette
_Kind = tuple[str, ...]  # such as ("Name", "Function")

# A longer line is data or minified code.
_MAX_LINE_LENGTH = 500
_MAX_PROCESSOR_SECONDS = 0.08
_COLOURS: dict[_Kind, str] = {
    ("Comment",): "muted",
    ("Comment", "Preproc"): "violet",
    ("Comment", "PreprocFile"): "green",
    ("Generic", "Heading"): "blue",
    ("Generic", "Subheading"): "blue",
    ("Keyword",): "violet",
    ("Keyword", "Constant"): "amber",
    ("Keyword", "Type"): "cyan",
    ("Literal", "Number"): "amber",
    ("Literal", "String"): "green",
    ("Literal", "String", "Escape"): "cyan",
    ("Literal", "String", "Interpol"): "cyan",
    ("Name", "Attribute"): "cyan",
    ("Name", "Builtin"): "cyan",
    ("Name", "Class"): "amber",
    ("Name", "Decorator"): "amber",
    ("Name", "Exception"): "amber",
    ("Name", "Function"): "blue",
    ("Name", "Tag"): "blue",
    ("Operator", "Word"): "violet",
}


class Lexer(Protocol):
    """The part of a Pygments lexer that leaves the text as it is."""

    def get_tokens_unprocessed(self, text: str) -> Iterator[tuple[int, _Kind, str]]: ...


class _TooSlow(Exception):
    pass


@lru_cache(maxsize=256)
def find_lexer(file_name: str) -> Lexer | None:
    """It imports modules and compiles patterns, so call it in a thread."""
    from pygments.lexers import find_lexer_class_for_filename  # type: ignore[import-untyped]

    lexer_class = find_lexer_class_for_filename(file_name)
    return lexer_class() if lexer_class else None


def plain(text: str) -> list[Token]:
    return [(text, "text")]


def highlight(lines: Sequence[str], lexer: Lexer) -> list[list[Token]]:
    """Each line's tokens, which spell exactly that line. Only for the main thread."""
    source = "".join(f"{line}\n" if len(line) <= _MAX_LINE_LENGTH else "\n" for line in lines)
    found: list[list[Token]] = [[]]
    # Whatever stops a lexer, the rest of the text is still worth reading.
    with contextlib.suppress(Exception), _time_limit():
        for _, kind, text in lexer.get_tokens_unprocessed(source):
            first, *others = text.split("\n")
            found[-1].append((first, _colour(kind)))
            found += [[(other, _colour(kind))] for other in others]
    found += [[]] * (len(lines) - len(found))
    return [
        tokens if "".join(text for text, _ in tokens) == line else plain(line)
        for line, tokens in zip(lines, found, strict=False)
    ]


@cache
def _colour(kind: _Kind) -> str:
    if not kind:
        return "text"
    return _COLOURS.get(kind) or _colour(kind[:-1])


@contextlib.contextmanager
def _time_limit() -> Iterator[None]:
    """Some lexers' patterns backtrack for minutes on a short line, and only a signal can stop a match."""
    is_running = True

    def stop(*_: object) -> None:
        if is_running:
            raise _TooSlow

    # The handler stays, since by default a late signal would end the process.
    signal.signal(signal.SIGVTALRM, stop)
    # A collection could use up the time, and the exception would then land in a finalizer.
    gc.disable()
    signal.setitimer(signal.ITIMER_VIRTUAL, _MAX_PROCESSOR_SECONDS, _MAX_PROCESSOR_SECONDS)
    try:
        yield
    finally:
        is_running = False
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        gc.enable()
