"""The servers that were started by hand with `--listen`, which windows reach with `--remote`."""

import re
from pathlib import Path

import psutil

from sayso.agents.codex.command_line import CommandLine
from sayso.core.events import Process
from sayso.system import processes

Address = Path | int  # a Unix socket, or a port on loopback

_UNIX = "unix://"
_LOOPBACK = re.compile(r"ws://(127\.0\.0\.1|0\.0\.0\.0):(?P<port>\d{1,5})/?")


def default_socket(folder: Path) -> Path:
    return folder / "app-server-control" / "app-server-control.sock"


def address_of(server: Process, command_line: CommandLine, folder: Path) -> Address | None:
    """Where Sayso can join it. None for the daemon, which is found otherwise, and if it needs a token."""
    listen = command_line.value("--listen")
    if command_line.has("--managed-daemon") or command_line.has("--ws-auth"):
        return None
    if listen == _UNIX:
        return default_socket(folder)
    if listen.startswith(_UNIX):
        return Path(processes.folder(server.pid), listen.removeprefix(_UNIX))
    loopback = _LOOPBACK.fullmatch(listen)
    # In another network namespace, that port here would be some other program's.
    if loopback and int(loopback["port"]) in listening_ports(server):
        return int(loopback["port"])
    return None


def as_option(address: Address) -> str:
    """The value of `--remote` that reaches it."""
    return f"{_UNIX}{address}" if isinstance(address, Path) else f"ws://127.0.0.1:{address}"


def listening_ports(process: Process) -> set[int]:
    try:
        sockets = psutil.Process(process.pid).net_connections("tcp")
    except processes.ERRORS:
        return set()
    return {socket.laddr.port for socket in sockets if socket.status == psutil.CONN_LISTEN and socket.laddr}
