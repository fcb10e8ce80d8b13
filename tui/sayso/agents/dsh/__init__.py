"""DeepSeek Harness: a plugin, loaded by one row of its patch file."""

import json
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from sayso.agents.base import Ability, Finder, HookCall, Installed, Site
from sayso.agents.dsh import records, requests
from sayso.agents.dsh.logs import LogFinder, Spending
from sayso.agents.kit.plugin_file import OwnFileAgent
from sayso.core import jsonio
from sayso.core.events import Call, Event, Facts, Kind, Report, SessionKey, Source
from sayso.core.jsonio import Json, table, text
from sayso.core.modes import Mode
from sayso.core.request import Ask, Decision
from sayso.core.usage import Spend
from sayso.fileedit import files
from sayso.fileedit.files import Edits, SettingsError
from sayso.system import processes

_ID = "sayso"
_PLUGIN = "sayso-dsh.mjs"


def _row(plugin: Path) -> str:
    # A row whose module is missing keeps dsh from starting, unless it is disabled.
    # The URL is ASCII with every quote escaped, so it is safe in both YAML and JavaScript.
    url = plugin.as_uri()
    missing = f"!process.getBuiltinModule('node:fs').existsSync(new URL('{url}'))"
    return (
        "- insert:\n"
        f"    - id: {_ID} # Added by Sayso. `sayso hooks disable dsh` removes this row.\n"
        f"      name: {json.dumps(url)}\n"
        f"      disabled: !!js {json.dumps(missing)}\n"
    )


def _is_our_entry(entry: dict[str, Any]) -> bool:
    return text(entry, "name").partition("?")[0].endswith(f"/{_PLUGIN}")


class DeepSeekHarness(OwnFileAgent):
    name = "dsh"
    title = "DeepSeek Harness"
    command = "dsh"
    folder_name = ".dsh"
    folder_variable = "DSH_HOME"
    settings_name = "cordis.patch.yml"
    tested_with = "0.1.0-rc.8"
    modes = (Mode.WATCH, Mode.APPROVE)
    abilities = (Ability.APPROVALS, Ability.QUESTIONS, Ability.PLANS, Ability.TOKENS)
    reloads_hooks = True

    def protected_files(self) -> tuple[Path, ...]:
        return self.settings_file(), self.folder() / "settings.yaml", self.folder() / "profiles"

    def content(self, mode: Mode, site: Site) -> bytes:
        # A running dsh never reads a module twice, so the mode is left to the hub.
        return super().content(Mode.APPROVE, site)

    def plan(self, path: Path, mode: Mode, site: Site) -> Edits:
        from sayso.fileedit import yaml_row

        plugin = site.data / _PLUGIN
        module = super().plan(plugin, mode, site).changes
        if mode is Mode.OFF:
            return Edits((yaml_row.plan(path, None, _is_our_entry, site.store), *module))
        for entry in yaml_row.entries(path, files.read(path)):
            if entry.get("id") == _ID and not _is_our_entry(entry):
                raise SettingsError(path, f"has another plugin with the id {_ID}, and dsh allows only one")
        return Edits((*module, yaml_row.plan(path, _row(plugin), _is_our_entry, site.store)))

    def inspect(self, path: Path, mode: Mode, site: Site) -> Installed | None:
        if (data := files.read(path)) is None:
            return None
        from sayso.fileedit import yaml_row

        plugin = site.data / _PLUGIN
        ours = [entry for entry in yaml_row.entries(path, data) if _is_our_entry(entry)]
        if not ours:
            return None
        whole = ours == yaml_row.entries(path, _row(plugin).encode()) and super().inspect(plugin, mode, site)
        return whole or Installed(self.incomplete())

    def decode(self, hook: HookCall, payload: Json) -> tuple[Report, Ask | None] | None:
        session_id, subagent = text(payload, "session_id"), text(payload, "subagent")
        if not session_id:
            return None
        record = table(payload, "record")
        facts = Facts() if subagent else records.facts(record, text(payload, "cwd"))
        report = Report(SessionKey(self.name, session_id), hook.at, Source.HOOK, facts)
        self.locate(hook, report)

        def add(kind: Kind, **more: Any) -> None:
            report.events.append(Event(kind, hook.at, Source.HOOK, subagent, **more))

        if hook.event == "record":
            report.events += records.events(record, hook.at, Source.HOOK, subagent, text(payload, "reply"))
        elif hook.event == "start":
            add(Kind.SUBAGENT_STARTED if subagent else Kind.OPENED)
        elif hook.event == "end":
            add(Kind.SUBAGENT_ENDED if subagent else Kind.CLOSED)
        elif hook.event == "settled":
            add(Kind.CALL_STARTED, call=Call(text(payload, "id"), fingerprint=text(payload, "id")))
        return report, requests.read(hook.event, payload) if hook.asks else None

    def locate(self, hook: HookCall, report: Report) -> None:
        # The pane is only the server's: its prompts are in a browser.
        report.facts.process = processes.identify(hook.pid)

    def encode(self, ask: Ask, decision: Decision) -> bytes:
        return jsonio.dumps(requests.answer(ask, decision))

    def finder(self) -> Finder:
        return LogFinder(self.name, self.folder() / "sessions")

    @cached_property
    def _spending(self) -> Spending:
        return Spending()

    def stored_spends(self, session_id: str | None = None) -> Iterator[Spend]:
        return iter(self._spending.of(self.folder() / "sessions", session_id))
