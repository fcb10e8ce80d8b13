"""Which of this user's processes are Antigravity's local service, and where each listens."""

import functools
import os
import re
import sys
from dataclasses import dataclass, field
from itertools import pairwise

import psutil

from sayso.core.events import Process
from sayso.system import process_scan, processes

CLI = "agy"
# Each app keeps its files in a folder of this name.
DESKTOP_APP = "antigravity"
CLI_APP = "antigravity-cli"
APPS = (DESKTOP_APP, "antigravity-ide", CLI_APP)

_SERVER_PROGRAM = re.compile(rf"language[_-]server|^{CLI}$")
# A socket bound to one of these is what a connection to 127.0.0.1 reaches.
_LOOPBACK = ("127.0.0.1", "::ffff:127.0.0.1", "0.0.0.0")


@dataclass(frozen=True, slots=True)
class ServiceEndpoint:
    """A port on which the service may answer, and the token to send there."""

    port: int
    uses_tls: bool
    token: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class LanguageServer:
    """A process that runs the service, as its command line describes it."""

    process: Process
    app: str  # the name of its app's folder
    token: str = field(repr=False)
    extension_port: str
    extension_token: str = field(repr=False)

    def endpoints(self) -> list[ServiceEndpoint]:
        """Only ports that this very process listens on: its token must reach nobody else."""
        ports = _listening_ports(self.process.pid)
        endpoints = [ServiceEndpoint(port, uses_tls=True, token=self.token) for port in ports]
        tokens = [token for token in dict.fromkeys((self.extension_token, self.token)) if token]
        for port in ports:
            if str(port) == self.extension_port:
                endpoints += [ServiceEndpoint(port, uses_tls=False, token=token) for token in tokens]
        return endpoints


def running() -> list[LanguageServer]:
    # If the variable is set, only programs under that folder count.
    path_prefix = os.path.join(os.environ.get("SAYSO_ANTIGRAVITY_PATH", ""), "")
    found = (_identify(process, path_prefix) for process in process_scan.matching(_SERVER_PROGRAM))
    return [server for server in found if server]


@functools.lru_cache(maxsize=64)
def _identify(process: Process, path_prefix: str) -> LanguageServer | None:
    arguments = processes.arguments(process.pid)
    token = _flag_value(arguments, "--csrf_token")
    if not token or not arguments[0].startswith(path_prefix):
        return None
    app = _flag_value(arguments, "--app_data_dir")
    is_cli = process_scan.program(arguments) == CLI
    # Other editors ship a server of the same name.
    is_antigravity = is_cli or app.startswith("antigravity") or "antigravity" in arguments[0].lower()
    if not is_antigravity:
        return None
    default_app = CLI_APP if is_cli else DESKTOP_APP
    return LanguageServer(
        process,
        app=app or default_app,
        token=token,
        extension_port=_flag_value(arguments, "--extension_server_port"),
        extension_token=_flag_value(arguments, "--extension_server_csrf_token"),
    )


def _flag_value(arguments: list[str], flag: str) -> str:
    """The value in `--flag=value` or `--flag value`. Empty if there is none."""
    for word, next_word in pairwise([*arguments, ""]):
        if word.startswith(f"{flag}="):
            return word.removeprefix(f"{flag}=")
        if word == flag:
            return "" if next_word.startswith("--") else next_word
    return ""


def _listening_ports(pid: int) -> list[int]:
    try:
        if not _shares_our_network(pid):
            return []
        sockets = psutil.Process(pid).net_connections("tcp")
    except processes.ERRORS:
        return []
    addresses = [socket.laddr for socket in sockets if socket.status == psutil.CONN_LISTEN]
    return sorted({address.port for address in addresses if address and address.ip in _LOOPBACK})


def _shares_our_network(pid: int) -> bool:
    """If the process is in a container, its port numbers may be someone else's out here. Raises OSError."""
    if sys.platform == "linux":
        return os.readlink(f"/proc/{pid}/ns/net") == os.readlink("/proc/self/ns/net")
    return True
