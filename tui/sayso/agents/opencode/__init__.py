"""OpenCode: a plugin reports its events and requests, and its database has the rest."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from sayso.agents.base import Ability, Finder
from sayso.agents.history import History
from sayso.agents.kit import plugin_file
from sayso.agents.opencode import requests, spends, store
from sayso.agents.opencode.conversation import OpenCodeHistory
from sayso.agents.plugin import PluginAgent
from sayso.core import jsonio
from sayso.core.events import Facts
from sayso.core.jsonio import Json, table, text
from sayso.core.modes import Mode
from sayso.core.request import Ask, Decision
from sayso.core.usage import Spend


def _xdg_folder(variable: str, default: str) -> Path:
    value = os.environ.get(variable, "")
    base = Path(value) if os.path.isabs(value) else Path.home() / default
    return base / "opencode"


class OpenCode(PluginAgent):
    """The adapter for OpenCode."""

    name = command = "opencode"
    message_option = "--prompt"
    resume_option = "--session"
    headless_flags = ("run",)
    title = "OpenCode"
    folder_name = ".config/opencode"
    settings_name = "plugins/sayso.js"
    tested_with = "1.19.5"
    modes = (Mode.WATCH, Mode.APPROVE)
    abilities = (Ability.APPROVALS, Ability.ALWAYS, Ability.QUESTIONS, Ability.TOKENS)
    tools = requests.TOOLS

    def folder(self) -> Path:
        return _xdg_folder("XDG_CONFIG_HOME", ".config")

    def database(self) -> Path:
        name = os.environ.get("OPENCODE_DB") or "opencode.db"
        return _xdg_folder("XDG_DATA_HOME", ".local/share") / name

    def protected_files(self) -> tuple[Path, ...]:
        return self.settings_file(), self.folder()

    def protected_names(self) -> tuple[str, ...]:
        # Not all of .opencode, which also holds plans.
        folders = ("plugin", "plugins", "agent", "agents", "tool", "tools", "command", "commands")
        return ("opencode.json", "opencode.jsonc", *(f".opencode/{name}" for name in folders))

    def note(self) -> str:
        return (
            'OpenCode runs commands without asking unless opencode.json has "permission": {"bash": "ask"}. '
            "A session appears with its first prompt."
        )

    def interrupt_advice(self) -> str:
        return plugin_file.interrupt_advice(self)

    def facts(self, payload: Json) -> Facts:
        return replace(super().facts(payload), title=store.title(text(payload, "title")))

    def translate(self, tool_input: Json) -> Json:
        return requests.translate(tool_input)

    def read_request(self, payload: Json) -> Ask | None:
        request_id = text(table(payload, "call"), "id")
        return requests.read(payload, self.call(request_id))

    def encode(self, ask: Ask, decision: Decision) -> bytes:
        return jsonio.dumps(requests.answer(ask, decision))

    def ended_in_order(self, session_id: str, facts: Facts) -> bool:
        return store.has_closed_last_message(self.database(), session_id)

    def finder(self) -> Finder:
        return store.OpenCodeFinder(self.name, self.claims, self.database(), self.call)

    def history(self, session_id: str, facts: Facts) -> History:
        return OpenCodeHistory(self.database(), session_id, self.call)

    def stored_spends(self, session_id: str | None = None) -> Iterator[Spend]:
        if session_id is None:
            return spends.of_all(self.database())
        return spends.of_session(self.database(), session_id)
