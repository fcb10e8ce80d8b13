"""The command lines that reach a shell on another host, through ssh or through a command of the user's."""

import functools
import os
import re
import shlex
import subprocess
from typing import NamedTuple

_PROBE_TIMEOUT = 5
_SHELLS = ("sh", "bash")

# The user's ssh config is written for logins. These undo what would break a session that runs our script.
_SSH_OPTIONS = (
    "RemoteCommand=none",
    "ClearAllForwardings=yes",
    "PermitLocalCommand=no",
    "EscapeChar=none",
    "ConnectTimeout=10",
    # Failures are explained from what ssh prints.
    "LogLevel=INFO",
    # A shared connection is used if there is one, but the user's logins must never depend on ours.
    "ControlMaster=no",
)
# OpenSSH before 8.7 refuses these. Passing IgnoreUnknown would replace the user's own.
_NEWER_SSH_OPTIONS = ("SessionType=default", "StdinNull=no", "ForkAfterAuthentication=no")
_SSH_PIPE_OPTIONS = ("BatchMode=yes", "ForwardX11=no", "ServerAliveInterval=3", "ServerAliveCountMax=3")

# As the `exec` of docker, podman and kubectl takes them. `docker compose exec` has a terminal unless told.
_INPUT_FLAG = re.compile(r"-i[a-z]*|--(interactive|stdin)(=true)?")
_NO_TERMINAL_FLAGS = ("-T", "--no-TTY", "--no-tty")


class Host(NamedTuple):
    """Another machine or a container, and how it is reached."""

    name: str
    command: tuple[str, ...] = ()  # runs the words that follow it there. With none, ssh takes the name

    @property
    def program(self) -> str:
        return self.command[0] if self.command else "ssh"

    @property
    def uses_ssh(self) -> bool:
        return os.path.basename(self.program) == "ssh"


class Invocation(NamedTuple):
    """A command line, and what to write to it first."""

    arguments: list[str]
    stdin: bytes = b""


def over_pipe(host: Host, script: str) -> Invocation:
    """Runs one line of sh there, which then has the pipe to itself. This may block for a moment."""
    if not host.command:
        return Invocation([*_ssh(host, "-T", _SSH_PIPE_OPTIONS), "--", host.name, _for_login_shell(script)])
    # Some commands pass their words on as they are, and others join them for a shell. Both leave stdin alone.
    stdin = f"{script}\n".encode()
    if host.uses_ssh:
        return Invocation([*_ssh(host, "-T", _SSH_PIPE_OPTIONS), *_with_shell(host.command)[1:]], stdin)
    return Invocation(_with_shell(host.command), stdin)


def in_terminal(host: Host, script: str) -> list[str]:
    """Runs one line of sh there, on the terminal that the command is given. This may block for a moment."""
    if not host.command:
        return [*_ssh(host, "-t"), "--", host.name, _for_login_shell(script)]
    words = _with_terminal_flag(_with_shell(host.command))
    if host.uses_ssh:
        return [*_ssh(host, "-t"), *words[1:], "-c", shlex.quote(script)]
    return [*words, "-c", script]


def to_type(host: Host, command: str) -> str:
    """What a person would type to run the command there, on a terminal."""
    if not host.command:
        return shlex.join(["ssh", "-t", "-oRemoteCommand=none", host.name, command])
    words = _with_terminal_flag(_with_shell(host.command))
    if host.uses_ssh:
        return shlex.join([host.program, "-t", *words[1:], "-c", shlex.quote(command)])
    return shlex.join([*words, "-c", command])


def _for_login_shell(script: str) -> str:
    return shlex.join(["sh", "-c", script])


def _with_shell(command: tuple[str, ...]) -> list[str]:
    program, *arguments = command
    words = [os.path.expanduser(program), *arguments]
    if os.path.basename(words[-1]) in _SHELLS:
        return words
    return [*words, "sh"]


def _with_terminal_flag(words: list[str]) -> list[str]:
    """The `exec` of a container engine gives a terminal only if asked. Other commands pass ours on."""
    if "exec" not in words:
        return words
    start = words.index("exec")
    rest = [word for word in words[start:] if word not in _NO_TERMINAL_FLAGS]
    # Only the first, since a later one belongs to a program inside, such as sudo or env.
    for index, word in enumerate(rest):
        if _INPUT_FLAG.fullmatch(word):
            rest.insert(index, "-t")
            break
    return words[:start] + rest


def _ssh(host: Host, terminal_flag: str, more_options: tuple[str, ...] = ()) -> list[str]:
    """The first value of an option counts, so these beat the user's config."""
    program = os.path.expanduser(host.program)
    options = [*_SSH_OPTIONS, *more_options]
    if _takes_newer_options(program):
        options += _NEWER_SSH_OPTIONS
    return [program, terminal_flag, *(f"-o{option}" for option in options)]


def _takes_newer_options(ssh: str) -> bool:
    try:
        return _probe(ssh)
    except (OSError, subprocess.TimeoutExpired):
        return False


@functools.cache
def _probe(ssh: str) -> bool:
    """ssh reads its options in order, so it reaches -V only if it knows them."""
    command = [ssh, *(f"-o{option}" for option in _NEWER_SSH_OPTIONS), "-V"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PROBE_TIMEOUT)
    return done.returncode == 0
