"""Where Sayso lives on this machine, in the form that adapters take."""

from pathlib import Path

from sayso.agents.base import Site
from sayso.storage import launcher_record, paths, running_hubs


def site() -> Site:
    return Site(
        launcher=paths.launcher(),
        socket=paths.socket(),
        data=paths.data_dir(),
        store=paths.state_dir(),
        reaches_hub=_reaches_hub,
        sockets_of=_sockets_of,
    )


def _reaches_hub(socket: str) -> bool:
    """Whether it is the socket of this process's hub or, if that is not running, of one that is."""
    if own := running_hubs.own_socket():
        return socket == str(own)
    if hubs := running_hubs.find():
        return any(socket == str(hub.socket) for hub in hubs)
    return socket == str(paths.socket())


def _sockets_of(launcher: Path) -> tuple[str, ...]:
    record = launcher_record.read(launcher)
    return record.sockets if record else ()
