"""How a Codex process was started, read from its arguments."""

from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from sayso.core.events import Process
from sayso.system import processes

_OPTIONS_WITH_VALUE = (
    *("-a", "--ask-for-approval", "--add-dir", "-C", "--cd", "-c", "--config", "--disable", "--enable"),
    *("--env", "-i", "--image", "--local-provider", "-m", "--model", "-p", "--profile", "--remote"),
    *("--remote-auth-token-env", "-s", "--sandbox"),
)
_OTHER_SUBCOMMANDS = (
    *("archive", "completion", "debug", "delete", "doctor", "exec-server", "features", "login", "logout"),
    *("mcp", "mcp-server", "migrate-nfs-db", "migrate-rollouts", "plugin", "queue", "sandbox", "unarchive"),
    "update",
)
_STDIO = "stdio://"


class Role(Enum):
    """What a process does with threads."""

    WINDOW = auto()  # a client process that shows one thread at a time
    OVERVIEW = auto()  # `codex agents`, a client process that keeps many open
    HEADLESS = auto()  # runs a thread with nobody to ask
    SERVER = auto()  # runs threads for its clients
    OTHER = auto()


# Any other first word is a message.
_ROLES = {
    "agents": Role.OVERVIEW,
    **dict.fromkeys(("exec", "e", "review"), Role.HEADLESS),
    **dict.fromkeys(("app-server", "remote-control"), Role.SERVER),
    **dict.fromkeys(_OTHER_SUBCOMMANDS, Role.OTHER),
}


class CommandLine(NamedTuple):
    """The arguments after the program's name."""

    arguments: tuple[str, ...]

    @classmethod
    def of(cls, process: Process) -> "CommandLine":
        return cls(tuple(processes.arguments(process.pid)[1:]))

    @property
    def role(self) -> Role:
        operands = self._operands()
        return _ROLES.get(operands[0], Role.WINDOW) if operands else Role.WINDOW

    @property
    def is_client(self) -> bool:
        return self.role in (Role.WINDOW, Role.OVERVIEW)

    @property
    def has_one_thread(self) -> bool:
        """Whether a new thread in it replaces the last."""
        return self.role not in (Role.SERVER, Role.OVERVIEW)

    @property
    def resumed_thread(self) -> str:
        """The id or name after `resume`."""
        match self._operands():
            case ["resume", thread, *_]:
                return thread
        return ""

    @property
    def is_embedded(self) -> bool:
        """Whether it serves only the program that started it, as for an editor."""
        return self._operands()[:1] == ["app-server"] and self.value("--listen") in ("", _STDIO)

    def opens_thread_on(self, server: "CommandLine") -> bool:
        """Whether it is a window that names this server's port or socket, and starts with a new thread."""
        endpoint = _endpoint(self.value("--remote"))
        if not endpoint or endpoint != _endpoint(server.value("--listen")):
            return False
        return self.role is Role.WINDOW and self._operands()[:1] != ["resume"]

    def has(self, flag: str) -> bool:
        return any(argument.partition("=")[0] == flag for argument in self.arguments)

    def value(self, *options: str) -> str:
        """The value of the option with one of these names. Empty if it is not given."""
        for argument, following in pairwise((*self.arguments, "")):
            name, is_joined, joined_value = argument.partition("=")
            if name in options:
                return joined_value if is_joined else following
        return ""

    def _operands(self) -> list[str]:
        """The words before any `--` that are neither options nor their values."""
        operands = []
        for previous, argument in pairwise(("", *self.arguments)):
            if argument == "--":
                break
            if not argument.startswith("-") and previous not in _OPTIONS_WITH_VALUE:
                operands.append(argument)
        return operands


def _endpoint(address: str) -> str:
    """The port or the path. Empty for the default socket."""
    return address.rpartition(":")[2].strip("/")
