"""The tap on an agent's status-line command, which is told the quota at each redraw."""

import re
import shlex
from pathlib import Path
from typing import Any, ClassVar

from sayso.agents import AGENTS
from sayso.agents.base import Concern, Installed, Site
from sayso.agents.kit.addons import Addon, Part
from sayso.core.jsonio import text
from sayso.fileedit.files import Change, SettingsError
from sayso.fileedit.members import Member

EVENT = "StatusLine"
_KEY = "statusLine"
_COMMAND = ("command",)
# The user's command stands in the entry itself, so that it runs whatever becomes of Sayso's files.
# The dot keeps the input's last newlines, and the tap runs beside the command, so that it delays nothing.
_COPY = 'sayso_input=$(cat; echo .); { printf %s "${sayso_input%.}" | '
_RUN = '; } >/dev/null 2>&1 & printf %s "${sayso_input%.}" | eval '
_ALONE = " >/dev/null 2>&1 || true"
_CALL = rf"/bin/sh .*?/sayso/hook'? [\w-]+ {EVENT} tell 0"
_OURS = re.compile(
    rf"{_CALL}{re.escape(_ALONE)}|{re.escape(_COPY)}{_CALL}{re.escape(_RUN)}(?P<theirs>.+)", re.DOTALL
)


def command(launcher: Path, agent: str, theirs: str) -> str:
    call = f"/bin/sh {shlex.quote(str(launcher))} {agent} {EVENT} tell 0"
    return f"{_COPY}{call}{_RUN}{shlex.quote(theirs)}" if theirs else call + _ALONE


def _wrapped(path: Path, line: Any) -> str | None:
    """The user's command inside a tap, which may be empty. None if this is no tap."""
    given = text(line, "command") if isinstance(line, dict) else ""
    found = _OURS.fullmatch(given)
    if found is None and f" {EVENT} tell 0" not in given:
        return None
    try:
        if found:
            [theirs] = shlex.split(found["theirs"] or "''")
            return theirs
    except ValueError:
        pass
    raise SettingsError(
        path, f"something has changed Sayso's tap in {_KEY}; restore your own command by hand"
    )


class _Tap(Part):
    name = "tap"
    # More settings for a status line that is ours alone.
    alone: ClassVar[dict[str, Any]] = {}

    def path(self) -> Path:
        return self.agent.settings_file()

    def plan(self, path: Path, on: bool, site: Site) -> Change:
        member = Member(path, site.store, _KEY)
        line = member.get()
        wrapped = _wrapped(path, line)
        if not on:
            if wrapped is None:
                return member.unchanged()
            return member.give_back(_COMMAND, wrapped) if wrapped else member.give_back(())
        given = member.get(_COMMAND) if line is not None else None
        if not isinstance(given, str | None):
            raise SettingsError(path, f'"command" in "{_KEY}" must be a string')
        tap = command(site.launcher, self.agent.name, (given or "") if wrapped is None else wrapped)
        if wrapped or (given and wrapped is None):
            return member.put(_COMMAND, tap, is_ours=wrapped is not None)
        ours = (line or {}) | {"type": "command", "command": tap} | self.alone
        return member.put((), ours, is_ours=wrapped is not None)

    def inspect(self, path: Path, site: Site) -> Installed | None:
        member = Member(path, site.store, _KEY)
        wrapped = _wrapped(path, line := member.get())
        if wrapped is None:
            return None
        if line["command"] != command(site.launcher, self.agent.name, wrapped) or not site.launcher.is_file():
            return Installed(Concern("out of date", f"`sayso quota enable {self.agent.name}` mends the tap."))
        return Installed(self.concern(member))

    def concern(self, member: Member) -> Concern | None:
        if member.is_strict:
            return None
        return Concern("file ignored", f"{self.agent.title} ignores this file while it has comments.")


class _AntigravityTap(_Tap):
    alone: ClassVar = {"enabled": True, "stack_with_default": True}

    def path(self) -> Path:
        return self.agent.folder() / "antigravity-cli" / "settings.json"

    def concern(self, member: Member) -> Concern | None:
        if member.get(("enabled",)) is False:
            return Concern("line disabled", 'Your status line has "enabled": false, so the tap never runs.')
        return None


TAPS = {
    "claude": Addon(
        "quota tap",
        (_Tap(AGENTS["claude"]),),
        "Claude Code tells the quota only on a subscription, after a session's first reply.",
    ),
    "antigravity": Addon(
        "quota tap",
        (_AntigravityTap(AGENTS["antigravity"]),),
        "This is for the CLI, agy, and is made from documentation. Restart agy to load it.",
    ),
}
