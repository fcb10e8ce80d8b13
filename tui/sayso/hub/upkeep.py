"""Checking, while the hub runs, that hooks can still reach it."""

import contextlib

import anyio

from sayso.hub.listener import Listener
from sayso.hub.notices import Notices
from sayso.policy.programs.table import all_programs
from sayso.policy.shell.parser import BoundedParser
from sayso.setup.reach import ReachCheck
from sayso.system import install

_FIRST_DELAY = 0.5
_INTERVAL = 4.0


async def run(listening: Listener, notices: Notices) -> None:
    install.guard_late_imports()
    if listening.detour:
        notices.add(f"{listening.detour}, so this Sayso listens on {listening.path}")
    await anyio.sleep(_FIRST_DELAY)
    with contextlib.suppress(ImportError, OSError):  # the install is gone already, which the check reports
        await anyio.to_thread.run_sync(_load_what_rules_need, abandon_on_cancel=True)
    check = await anyio.to_thread.run_sync(ReachCheck, abandon_on_cancel=True)
    while True:
        notices.set_problems(
            await anyio.to_thread.run_sync(check.problems, listening.path, abandon_on_cancel=True)
        )
        await anyio.sleep(_INTERVAL)


def _load_what_rules_need() -> None:
    """Rules must go on working if the install is removed, so none of this is left to be loaded late."""
    all_programs()
    BoundedParser().parse("true")
