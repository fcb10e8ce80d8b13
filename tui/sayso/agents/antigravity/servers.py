"""Which of this user's processes are Antigravity's local service, and where each listens."""

import contextlib
import functools
import os
import re
import sys
from dataclasses import dataclass, field

import psutil

from sayso.core.events import Process
from sayso.system import process_scan, processes

_PROGRAM = re.compile(r"language[_-]server|^agy$")
# A socket bound to one of these is what a connection to 127.0.0.1 reaches.
_LOOPBACK = ("127.0.0.1", "::ffff:127.0.0.1", "0.0.0.0")


@dataclass(frozen=True, slots=True)
class Endpoint:
    port: int
    secure: bool
    token: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class Server:
    process: Process
    app: str  # its folder beside the hooks' `config`
    token: str = field(repr=False)
    extension_port: str
    extension_token: str = field(repr=False)

    def endpoints(self) -> list[Endpoint]:
        """Only ports that this very process listens on: its token must reach nobody else."""
        ports = _listening(self.process.pid)
        plain = [port for port in ports if str(port) == self.extension_port]
        tokens = dict.fromkeys(filter(None, (self.extension_token, self.token)))
        return [
            *(Endpoint(port, True, self.token) for port in ports),
            *(Endpoint(port, False, token) for port in plain for token in tokens),
        ]


def _listening(pid: int) -> list[int]:
    with contextlib.suppress(psutil.Error, OSError):
        # In a container, the same port numbers are someone else's out here.
        if sys.platform == "linux" and os.readlink(f"/proc/{pid}/ns/net") != os.readlink("/proc/self/ns/net"):
            return []
        sockets = psutil.Process(pid).net_connections("tcp")
        bound = (each.laddr for each in sockets if each.status == psutil.CONN_LISTEN)
        return sorted({address.port for address in bound if address and address.ip in _LOOPBACK})
    return []


def _flag(arguments: list[str], name: str) -> str:
    for word, following in zip(arguments, [*arguments[1:], ""], strict=False):
        flag, equals, value = word.partition("=")
        if flag == f"--{name}":
            return value if equals else following * (not following.startswith("--"))
    return ""


@functools.lru_cache(maxsize=64)
def _identify(process: Process, only_under: str) -> Server | None:
    arguments = processes.arguments(process.pid)
    program, app, token = (
        "".join(arguments[:1]),
        _flag(arguments, "app_data_dir"),
        _flag(arguments, "csrf_token"),
    )
    is_cli = process_scan.program(arguments) == "agy"
    # Other editors ship a server of the same name.
    is_ours = is_cli or app.startswith("antigravity") or "antigravity" in program.lower()
    if not (is_ours and token and program.startswith(only_under)):
        return None
    extension = _flag(arguments, "extension_server_port"), _flag(arguments, "extension_server_csrf_token")
    return Server(process, app or ("antigravity-cli" if is_cli else "antigravity"), token, *extension)


def running() -> list[Server]:
    only_under = os.path.join(os.environ.get("SAYSO_ANTIGRAVITY_PATH", ""), "")
    return [
        server for process in process_scan.matching(_PROGRAM) if (server := _identify(process, only_under))
    ]
