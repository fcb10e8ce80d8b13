"""Looking something up in an agent's own settings."""

from pathlib import Path

from sayso.core.jsonio import Json
from sayso.fileedit import files, jsonc


def parse_settings(data: bytes | None) -> Json:
    """A JSON object that may have comments. Empty if it is missing or broken, which the agent reports."""
    try:
        root = jsonc.parse(jsonc.decode(data or b"")).root
    except jsonc.ContentError:
        return {}
    return root.value if root and isinstance(root.value, dict) else {}


def read_settings(path: Path) -> Json:
    try:
        return parse_settings(files.read(path))
    except files.SettingsError:
        return {}
