"""Keeping a harmless error of the event loop off the screen."""

import asyncio
from typing import Any


def _handle_exception(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    is_wake_up = "Future.set_result(None)" in context.get("message", "")
    is_late = isinstance(context.get("exception"), asyncio.InvalidStateError)
    if not (is_wake_up and is_late):
        loop.default_exception_handler(context)


def ignore_late_wake_ups() -> None:
    """anyio can wake a socket's reader just after cancelling it. That is harmless, but prints a traceback."""
    asyncio.get_running_loop().set_exception_handler(_handle_exception)
