"""Tells the user's words from what agents add to a message, or send in its place."""

import re

_GENERATED_STARTS = (
    "<task-notification>",
    "<system_notification>",
    "<teammate-message",
    "<local-command-",
    "<bash-",
    "<user-prompt-submit-hook>",
    "[Request interrupted by user",
    "Stop hook feedback:",
)
# Context that stands before or after the message. An element that is never closed runs to the end.
_CONTEXT = re.compile(r"(?s)<(system-reminder|ide_opened_file|ide_selection)\b.*?(</\1>|\Z)")
_PASTE_TAG = re.compile(r"</?pasted_content\b[^<>]*>\n?")
_MAX_SEARCHED = 256 * 1024


def typed_part(message: str) -> str:
    """Empty if the user wrote none of it."""
    typed = _CONTEXT.sub("", message[:_MAX_SEARCHED]).strip()
    if typed.startswith(_GENERATED_STARTS):
        return ""
    return _PASTE_TAG.sub("", typed).strip()
