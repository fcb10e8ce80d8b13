"""The base class for agents whose hooks are entries in a JSON file that the user also edits."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sayso.agents import entry
from sayso.agents.base import Agent, Concern, Installed, Site
from sayso.agents.kit.settings import read_settings
from sayso.core.jsonio import Json
from sayso.core.modes import Mode
from sayso.fileedit import files, hook_entries
from sayso.fileedit.files import Change, Edits
from sayso.fileedit.hook_entries import Placed, has_comments


class HookFileAgent(Agent):
    """An agent whose hooks Sayso adds to a settings file, beside the user's own."""

    layout = hook_entries.USUAL
    reads_comments: bool | None = False  # whether it accepts comments in the file. None if unknown
    portable_entries = False  # whether new entries look for the launcher under HOME first

    def entries(self, launcher: Path, mode: Mode) -> dict[str, list[dict[str, Any]]]:
        """Sayso's hook groups, by event."""
        raise NotImplementedError

    def required_events(self, mode: Mode) -> tuple[str, ...]:
        """The events that are installed for every version of the agent."""
        raise NotImplementedError

    def syntax_concern(self, data: bytes | None) -> Concern | None:
        """A concern if the file has comments that the agent may not accept."""
        if self.reads_comments or not has_comments(data):
            return None
        when = "while it has comments or trailing commas. Sayso keeps them."
        if self.reads_comments is None:
            return Concern("has comments", f"{self.title} may ignore this file {when}")
        return Concern("file ignored", f"{self.title} ignores this file {when}")

    def settings(self) -> Json:
        return read_settings(self.settings_file())

    def concern(self, ours: Sequence[Placed]) -> Concern | None:
        """What keeps Sayso's hooks from running although they are all installed."""
        return None

    def side_effects(self, path: Path, before: Sequence[Placed], after: Sequence[Placed]) -> list[str]:
        """Warnings about what a change does to the user's own hooks, given their places before and after."""
        return []

    def placed(self, path: Path, data: bytes | None) -> list[Placed]:
        """Every hook in the file, Sayso's and the user's."""
        return hook_entries.handlers(path, data, self.layout)

    def user_hooks(self, path: Path, data: bytes | None) -> list[Placed]:
        return [hook for hook in self.placed(path, data) if not entry.is_ours(hook.handler)]

    def plan(self, path: Path, mode: Mode, site: Site) -> Edits:
        change = self._change(path, mode, site)
        before = self.user_hooks(path, change.before)
        after = self.user_hooks(path, change.after)
        warnings = self.side_effects(path, before, after)
        if mode is not Mode.OFF:
            concern = self.syntax_concern(change.after)
            if concern:
                warnings.append(concern.advice)
        return Edits((change,), tuple(warnings))

    def _change(self, path: Path, mode: Mode, site: Site) -> Change:
        wanted = {} if mode is Mode.OFF else self._wanted(path, mode, site)
        return hook_entries.plan(path, wanted, entry.is_ours, site.store, self.layout)

    def _wanted(self, path: Path, mode: Mode, site: Site) -> dict[str, list[dict[str, Any]]]:
        starts = map(_start, self._own(self.placed(path, files.read(path))))
        start = entry.choose_start(dict.fromkeys(starts), site, portable=self.portable_entries)
        entries = self.entries(site.launcher, mode)
        return {event: entry.with_start(groups, site.launcher, start) for event, groups in entries.items()}

    def inspect(self, path: Path, mode: Mode, site: Site) -> Installed | None:
        data = files.read(path)
        ours = [hook for hook in self.placed(path, data) if entry.is_ours(hook.handler)]
        if not ours:
            return None
        concern = self._entries_concern(ours, mode, site) or self.concern(ours)
        commands = tuple(hook.handler["command"] for hook in ours)
        return Installed(self.syntax_concern(data) or concern, commands)

    def _entries_concern(self, ours: Sequence[Placed], mode: Mode, site: Site) -> Concern | None:
        own = self._own(ours)
        starts = dict.fromkeys(map(_start, own))
        working = [start for start in starts if entry.works(start, site)]
        if starts and not working:
            return entry.elsewhere(entry.launcher_of(next(iter(starts))), self.cli_command("hooks enable"))
        events = {hook.event for hook in own if _start(hook) in working}
        has_launcher = all(entry.launcher_of(start).is_file() for start in working)
        return None if has_launcher and events.issuperset(self.required_events(mode)) else self.incomplete()

    def _own(self, hooks: Sequence[Placed]) -> list[Placed]:
        # Some agents import Claude Code's hooks. Such a copy names Claude Code, and does not count.
        ours = [hook for hook in hooks if entry.is_ours(hook.handler)]
        return [hook for hook in ours if f" {self.name} " in hook.handler["command"]]


def _start(hook: Placed) -> str:
    return entry.start_of(hook.handler["command"])
