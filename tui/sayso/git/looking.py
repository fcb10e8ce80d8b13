"""Looking at a folder's working tree from the hub's loop."""

import time
from collections.abc import Callable
from typing import TypeVar

import anyio

from sayso.git.shadow import Shadow, shadow_of
from sayso.protocol.wire import UserError
from sayso.storage.paths import tilde
from sayso.system.repository import WorkingTree, find_working_tree

T = TypeVar("T")

TIME_LIMIT = 10.0


async def look(folder: str, work: Callable[[Shadow], T], limiter: anyio.CapacityLimiter) -> T:
    """Do the work in a thread, once the limiter has room. Raises UserError."""

    def in_thread() -> T:
        with shadow_of(require_working_tree(folder), time.monotonic() + TIME_LIMIT) as shadow:
            return work(shadow)

    return await anyio.to_thread.run_sync(in_thread, abandon_on_cancel=True, limiter=limiter)


def require_working_tree(folder: str) -> WorkingTree:
    if tree := find_working_tree(folder):
        return tree
    raise UserError(f"{tilde(folder)} is not in a git repository" if folder else "its folder is not known")
