"""Describing a crash without an agent's content, which messages and local variables may hold."""

import traceback


def causes(error: BaseException) -> list[BaseException]:
    """The exception itself, or all that a group of them holds."""
    if isinstance(error, BaseExceptionGroup):
        return [cause for inner in error.exceptions for cause in causes(inner)]
    return [error]


def stack(error: BaseException) -> list[str]:
    """Each frame as `file:line in function`, innermost last."""
    frames = traceback.extract_tb(error.__traceback__)
    return [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]


def describe(error: BaseException) -> str:
    parts = []
    for cause in causes(error):
        parts += traceback.format_tb(cause.__traceback__)
        if isinstance(cause, OSError) and cause.strerror:
            parts.append(f"{type(cause).__name__}: {cause.strerror}\n")
        else:
            parts.append(f"{type(cause).__name__}\n")
    return "".join(parts)
