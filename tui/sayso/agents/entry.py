"""The hook command in an agent's settings. One that works is never rewritten: Codex ties trust to its text.

A command is a *start*, which runs the launcher, and then its arguments. The plain start names the launcher's
whole path. The portable one looks under HOME first, so that it works on a machine with another home.
"""

import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from sayso.agents.base import Concern, Site

# In seconds. The hub owns a request's deadline, so the agent's own must never come first.
REQUEST_TIMEOUT = 86400
STATUS_TIMEOUT = 10
ELSEWHERE = "points elsewhere"

_OUR_COMMAND = re.compile(r"(?P<start>/bin/sh .*/sayso/hook'?) [\w-]+ \S+ (tell|ask) ")
# It is in single quotes, so the user's own shell need not be POSIX. $0 is the whole path, for a hook that
# has no HOME. Some agents fill in $HOME themselves, with no regard for quotes, but leave ${HOME-} alone.
_PORTABLE_SCRIPT = 'for hook in "${HOME-}/%s" "$0"; do [ -f "$hook" ] && . "$hook"; done'
# The second and third are for starts that a user has edited.
_PATH_IN_HOME = re.compile(r"""(?:\$\{HOME-?\}|\$HOME"?| ~)/([\w./-]+/hook)\b""")


def command(launcher: Path, agent: str, event: str, *, asks: bool, neutral: str = "") -> str:
    """The shell command for one event. `neutral` is printed when Sayso has no decision."""
    role = "ask" if asks else "tell"
    # Any failure must be silent and exit with 0: exit status 2 with a message would deny the call.
    call = f'{plain_start(launcher)} {agent} {event} {role} "$PPID" 2>/dev/null'
    if not neutral:
        return f"{call} || true"
    print_neutral = f"echo {shlex.quote(neutral)}"
    if asks:
        return f"{call} | grep . || {print_neutral}"
    return f"{call}; {print_neutral}"


def is_ours(handler: Mapping[str, Any]) -> bool:
    """Whether any install of Sayso wrote the handler."""
    text = handler.get("command")
    return isinstance(text, str) and _OUR_COMMAND.match(text) is not None


def plain_start(launcher: Path) -> str:
    return f"/bin/sh {shlex.quote(str(launcher))}"


def path_in_home(path: Path) -> str | None:
    """The path from the home folder. None if it is outside, or would need quotes."""
    if not path.is_relative_to(Path.home()):
        return None
    relative = str(path.relative_to(Path.home()))
    return relative if re.fullmatch(r"[\w./-]+", relative, re.ASCII) else None


def start_of(our_command: str) -> str:
    found = _OUR_COMMAND.match(our_command)
    assert found is not None
    return found["start"]


def launcher_of(start: str) -> Path:
    """The launcher that it means, on this machine."""
    if found := _PATH_IN_HOME.search(start):
        return Path.home() / found[1]
    try:
        return Path(shlex.split(start)[-1])
    except ValueError:  # its quotes were edited
        return Path(start)


def leads_to_hub(launcher: Path, site: Site) -> bool:
    """Whether it is this install's launcher, or another that tries the same hub."""
    return launcher == site.launcher or any(map(site.reaches_hub, site.sockets_of(launcher)))


def works(start: str, site: Site) -> bool:
    return leads_to_hub(launcher_of(start), site)


def choose_start(installed: Iterable[str], site: Site, *, portable: bool = True) -> str:
    """The first of the installed starts that works, or else a new one."""
    for start in installed:
        if works(start, site):
            return start
    if portable and (relative := path_in_home(site.launcher)):
        return shlex.join(["/bin/sh", "-c", _PORTABLE_SCRIPT % relative, str(site.launcher)])
    return plain_start(site.launcher)


def with_start(entries: Any, launcher: Path, start: str) -> Any:
    """A copy of an adapter's entries, with `start` in place of each plain one."""
    if isinstance(entries, dict):
        return {key: with_start(value, launcher, start) for key, value in entries.items()}
    if isinstance(entries, list):
        return [with_start(item, launcher, start) for item in entries]
    plain = plain_start(launcher)
    if isinstance(entries, str) and entries.startswith(f"{plain} "):
        return start + entries.removeprefix(plain)
    return entries


def elsewhere(path: str | Path, cure: str) -> Concern:
    """The concern for something installed that names a path which does not lead to this hub."""
    cause = f"It names {path}, which belongs to another machine, home or Sayso."
    return Concern(ELSEWHERE, f"{cause} `{cure}` makes it work here.")
