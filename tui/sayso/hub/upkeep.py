"""Checking, while the hub runs, that hooks can still reach it."""

import contextlib

import anyio

from sayso.hub.listener import Listener
from sayso.hub.notices import Notices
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
    # Rules must go on working if the install is removed, so the shell parser is not left to be loaded late.
    with contextlib.suppress(ImportError):  # it is gone already, which the check reports
        await anyio.to_thread.run_sync(BoundedParser().parse, "true", abandon_on_cancel=True)
    check = await anyio.to_thread.run_sync(ReachCheck, abandon_on_cancel=True)
    while True:
        notices.set_problems(
            await anyio.to_thread.run_sync(check.problems, listening.path, abandon_on_cancel=True)
        )
        await anyio.sleep(_INTERVAL)
