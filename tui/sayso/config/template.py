"""The text that a new config file starts with: every setting, with its help and its first value."""

import json
import textwrap

from sayso.config.schema import SETTINGS, VERSION
from sayso.config.setting import Setting
from sayso.config.value_types import AlertMethods
from sayso.protocol.alerts import DEFAULTS, AlertMethod

_COMMENT_WIDTH = 100


def new_file() -> str:
    paragraphs = [
        "# Sayso's settings. The settings screen edits this file too, and keeps your comments.\n"
        f"version = {VERSION}",
        *_settings_in(""),
        _alert_events(),
        *_settings_in("alerts"),
    ]
    return "\n\n".join(paragraphs) + "\n"


def toml_value(value: object) -> str:
    # JSON writes strings, numbers, booleans and lists of them as TOML does.
    return json.dumps(value)


def _settings_in(table: str) -> list[str]:
    return [_paragraph(setting) for setting in SETTINGS.values() if setting.table == table]


def _paragraph(setting: Setting) -> str:
    values = setting.type.description.replace("`", "")
    comments = [f"# {line}" for line in (*textwrap.wrap(setting.help, _COMMENT_WIDTH), values)]
    return "\n".join([*comments, f"{setting.name} = {toml_value(setting.in_new_file)}"])


def _alert_events() -> str:
    lines = [
        "[alerts]",
        f"# The alert methods for each event: {', '.join(AlertMethod)}.",
        "# A table such as [alerts.NAME] sets any of these events for one agent.",
    ]
    for event, methods in DEFAULTS.items():
        lines.append(f"{event} = {toml_value(AlertMethods().spell(methods))}")
    return "\n".join(lines)
