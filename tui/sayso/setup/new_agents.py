"""Which agents have been found since the last time, so that each is announced once."""

import contextlib

from sayso.agents import AGENTS
from sayso.agents.base import Agent
from sayso.core.modes import Mode
from sayso.protocol.snapshot import Snapshot
from sayso.setup import health
from sayso.storage import setup_file

_LIST_NAME = "found"


def take() -> list[Agent]:
    """The newly found agents whose hooks are off. No later call returns them again."""
    known = setup_file.read(_LIST_NAME)
    new = [agent for name, agent in AGENTS.items() if name not in known and agent.found()]
    with contextlib.suppress(OSError):
        setup_file.add(_LIST_NAME, [agent.name for agent in new])
    return [agent for agent in new if health.check(agent, Snapshot()).mode is Mode.OFF]
