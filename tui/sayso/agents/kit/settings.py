"""Reads an agent's own settings, to look something up in them."""

from pathlib import Path

from sayso.core.jsonio import Json
from sayso.fileedit import files, jsonc
from sayso.fileedit.text import ContentError, decode


def parse_settings(data: bytes | None) -> Json:
    """A JSON object that may have comments. Empty if it is missing or broken, which the agent reports."""
    try:
        root = jsonc.parse(decode(data or b"")).root
    except ContentError:
        return {}
    if root and isinstance(root.value, dict):
        return root.value
    return {}


def read_settings(path: Path) -> Json:
    """Like `parse_settings`, for a file. Empty if it cannot be read."""
    try:
        return parse_settings(files.read(path))
    except files.SettingsError:
        return {}
