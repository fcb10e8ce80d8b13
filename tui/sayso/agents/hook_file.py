"""Agents whose hooks are entries in a settings file that is the user's too."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sayso.agents.base import Agent, Concern, Installed, Site
from sayso.agents.kit import entry
from sayso.agents.kit.settings import read_settings
from sayso.core.jsonio import Json
from sayso.core.modes import Mode
from sayso.fileedit import files, hook_entries
from sayso.fileedit.files import Change, Edits
from sayso.fileedit.hook_entries import Placed, has_comments


class HookFileAgent(Agent):
    layout = hook_entries.USUAL
    reads_comments: bool | None = False  # None where that is not known

    def entries(self, launcher: Path, mode: Mode) -> dict[str, list[dict[str, Any]]]:
        """Sayso's hook groups, by event."""
        raise NotImplementedError

    def required_events(self, mode: Mode) -> tuple[str, ...]:
        """The events that every version is given."""
        raise NotImplementedError

    def syntax_concern(self, data: bytes | None) -> Concern | None:
        if self.reads_comments or not has_comments(data):
            return None
        status, verb = (
            ("has comments", "may ignore") if self.reads_comments is None else ("file ignored", "ignores")
        )
        advice = f"{self.title} {verb} this file while it has comments or trailing commas. Sayso keeps them."
        return Concern(status, advice)

    def settings(self) -> Json:
        return read_settings(self.settings_file())

    def concern(self, ours: Sequence[Placed]) -> Concern | None:
        return None

    def side_effects(self, path: Path, before: Sequence[Placed], after: Sequence[Placed]) -> list[str]:
        """What a change does to the user's own hooks, which are given as placed before and after it."""
        return []

    def placed(self, path: Path, data: bytes | None) -> list[Placed]:
        return hook_entries.handlers(path, data, self.layout)

    def theirs(self, path: Path, data: bytes | None) -> list[Placed]:
        return [hook for hook in self.placed(path, data) if not entry.is_ours(hook.handler)]

    def change(self, path: Path, wanted: dict[str, list[dict[str, Any]]], site: Site) -> Change:
        return hook_entries.plan(path, wanted, entry.is_ours, site.store, self.layout)

    def plan(self, path: Path, mode: Mode, site: Site) -> Edits:
        change = self.change(path, {} if mode is Mode.OFF else self.entries(site.launcher, mode), site)
        warnings = self.side_effects(path, self.theirs(path, change.before), self.theirs(path, change.after))
        if mode is not Mode.OFF and (concern := self.syntax_concern(change.after)):
            warnings.append(concern.advice)
        return Edits((change,), tuple(warnings))

    def inspect(self, path: Path, mode: Mode, site: Site) -> Installed | None:
        data = files.read(path)
        ours = [hook for hook in self.placed(path, data) if entry.is_ours(hook.handler)]
        if not ours:
            return None
        # Some agents import Claude Code's hooks, and such a copy still speaks for Claude Code.
        own = (hook for hook in ours if f" {self.name} " in hook.handler["command"])
        events = {hook.event for hook in own if entry.runs(hook.handler, site.launcher)}
        whole = site.launcher.is_file() and events >= set(self.required_events(mode))
        concern = self.syntax_concern(data) or (self.concern(ours) if whole else self.incomplete())
        return Installed(concern, tuple(hook.handler["command"] for hook in ours))
