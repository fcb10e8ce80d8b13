"""Where Sayso lives on this machine, in the form that adapters take."""

from sayso.agents.base import Site
from sayso.storage import paths


def site() -> Site:
    return Site(
        launcher=paths.launcher(), socket=paths.socket(), data=paths.data_dir(), store=paths.state_dir()
    )
