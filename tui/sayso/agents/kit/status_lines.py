"""The quota tap: a wrapper around an agent's status-line command that copies its input to Sayso.

The agent passes its quota windows to that command at each redraw.
"""

import contextlib
import re
import shlex
from pathlib import Path
from typing import Any

from sayso.agents import PerAgent, entry
from sayso.agents.base import Agent, Concern, Installed, Site, StatusLine
from sayso.agents.kit.addons import Addon, AddonPart
from sayso.core.jsonio import text
from sayso.fileedit.files import Change, SettingsError
from sayso.fileedit.members import Member

EVENT = "StatusLine"
_KEY = "statusLine"
# Paths inside the setting.
_WHOLE = ()
_COMMAND = ("command",)

# A tap is `_BEFORE_CALL + call + _AFTER_CALL + the user's command`, or `call + _SILENCE` if there is none.
# The user's command stays in the setting, so it runs whatever happens to Sayso's files.
# The dot keeps the input's last newlines. The call runs in the background, so it delays nothing.
_BEFORE_CALL = 'sayso_input=$(cat; echo .); { printf %s "${sayso_input%.}" | '
_AFTER_CALL = '; } >/dev/null 2>&1 & printf %s "${sayso_input%.}" | eval '
_SILENCE = " >/dev/null 2>&1 || true"
_CALL_END = f" {EVENT} tell 0"
_START_PATTERN = r"/bin/sh .*?/sayso/hook'?"
_CALL_PATTERN = rf"{_START_PATTERN} [\w-]+{_CALL_END}"
_TAP_PATTERN = re.compile(
    rf"{_CALL_PATTERN}{re.escape(_SILENCE)}"
    rf"|{re.escape(_BEFORE_CALL)}{_CALL_PATTERN}{re.escape(_AFTER_CALL)}(?P<user_command>.+)",
    re.DOTALL,
)


def _tap_command(start: str, agent: str, user_command: str) -> str:
    call = f"{start} {agent}{_CALL_END}"
    if not user_command:
        return call + _SILENCE
    return _BEFORE_CALL + call + _AFTER_CALL + shlex.quote(user_command)


def _start_of(tap: str) -> str:
    found = re.search(rf"({_START_PATTERN}) [\w-]+{_CALL_END}", tap, re.DOTALL)
    assert found is not None
    return found[1]


def _wrapped_command(path: Path, setting: Any) -> str | None:
    """The user's command inside a tap, which may be empty. None if the setting is not a tap."""
    command = text(setting, "command") if isinstance(setting, dict) else ""
    if _CALL_END not in command:
        return None
    if match := _TAP_PATTERN.fullmatch(command):
        with contextlib.suppress(ValueError):  # unless it is exactly one shell word
            [user_command] = shlex.split(match["user_command"] or "''")
            return user_command
    raise SettingsError(
        path, f"something has changed Sayso's tap in {_KEY}; restore your own command by hand"
    )


class _Tap(AddonPart):
    name = "tap"

    def _status_line(self) -> StatusLine:
        # Asked for each time, since the path depends on the environment.
        status_line = self.agent.status_line()
        assert status_line is not None
        return status_line

    def path(self) -> Path:
        return self._status_line().path

    def plan(self, path: Path, on: bool, site: Site) -> Change:
        member = Member(path, site.store, _KEY)
        wrapped = _wrapped_command(path, member.get())
        if on:
            return self._add(path, member, wrapped, site)
        if wrapped is None:
            return member.unchanged()
        if wrapped:
            return member.restore(_COMMAND, wrapped)
        return member.restore(_WHOLE)

    def _add(self, path: Path, member: Member, wrapped: str | None, site: Site) -> Change:
        setting = member.get()
        command = None if setting is None else member.get(_COMMAND)
        if not isinstance(command, str | None):
            raise SettingsError(path, f'"command" in "{_KEY}" must be a string')
        is_tapped = wrapped is not None
        user_command = wrapped if is_tapped else command
        start = entry.choose_start([_start_of(command)] if is_tapped and command else [], site)
        tap = _tap_command(start, self.agent.name, user_command or "")
        if user_command:
            return member.put(_COMMAND, tap, is_ours=is_tapped)
        whole = {**(setting or {}), "type": "command", "command": tap, **self._status_line().extra_settings}
        return member.put(_WHOLE, whole, is_ours=is_tapped)

    def inspect(self, path: Path, site: Site) -> Installed | None:
        member = Member(path, site.store, _KEY)
        setting = member.get()
        wrapped = _wrapped_command(path, setting)
        if wrapped is None:
            return None
        start = _start_of(setting["command"])
        launcher = entry.launcher_of(start)
        cure = self.agent.cli_command("quota enable")
        if not entry.works(start, site):
            return Installed(Concern("out of date", entry.elsewhere(launcher, cure).advice))
        if setting["command"] != _tap_command(start, self.agent.name, wrapped) or not launcher.is_file():
            return Installed(Concern("out of date", f"`{cure}` repairs the tap."))
        return Installed(self._concern(member))

    def _concern(self, member: Member) -> Concern | None:
        status_line = self._status_line()
        if status_line.needs_strict_json and not member.is_strict:
            return Concern("file ignored", f"{self.agent.title} ignores this file while it has comments.")
        if status_line.can_be_disabled and member.get(("enabled",)) is False:
            return Concern("line disabled", 'Your status line has "enabled": false, so the tap never runs.')
        return None


def _addon(agent: Agent) -> Addon | None:
    status_line = agent.status_line()
    if status_line is None:
        return None
    return Addon("quota tap", (_Tap(agent),), status_line.note)


TAPS = PerAgent(_addon)
