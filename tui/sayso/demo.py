"""The demo's stage: a throwaway home with hooks installed, and simulated agents that call them."""

import contextlib
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

from sayso.agents import AGENTS
from sayso.agents.kit import simulated
from sayso.core.events import SessionKey
from sayso.core.usage import Spend, Tokens
from sayso.setup import hook_setup
from sayso.storage import paths
from sayso.usage import token_file

_ACT = f"import sys; from {simulated.__name__} import act; act(*sys.argv[1:])"
_KEPT_VARIABLES = (
    "TERM",
    "COLORTERM",
    "TERM_PROGRAM",
    "NO_COLOR",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "PYTHONPATH",
)
_DAYS = 10


def _invent_usage() -> None:
    """Something for the usage screen to chart."""
    chance = random.Random(0)
    for rank, (project, part) in enumerate(simulated.SCRIPTS.items(), 1):
        for day in range(_DAYS):
            size = chance.randrange(4_000, 90_000) // rank
            tokens = Tokens(input=size, cached=9 * size, output=size // 3)
            at = time.time() - day * 86400
            spend = Spend(f"{project}:{day}", at, os.path.expanduser(f"~/{project}"), tokens)
            token_file.append(SessionKey(part.agent, "earlier"), [spend])


@contextlib.contextmanager
def staged() -> Iterator[None]:
    """Replaces this process's environment, so that nothing can lead back to the real home."""
    with (
        tempfile.TemporaryDirectory(prefix="sayso-demo-", dir="/tmp") as home,
        contextlib.ExitStack() as stack,
    ):
        kept = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        os.environ.clear()
        # An empty PATH keeps the real agents out of it too.
        os.environ.update(kept, HOME=os.path.realpath(home), PATH=home)
        for name in {part.agent for part in simulated.SCRIPTS.values()}:
            hook_setup.apply(hook_setup.plan(AGENTS[name], AGENTS[name].default_mode))
        _invent_usage()
        for project in simulated.SCRIPTS:
            # Each ends when its stdin closes, so none outlives the demo, however that ends.
            actor = subprocess.Popen(
                [sys.executable, "-c", _ACT, project, paths.launcher(), paths.socket()],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            stack.enter_context(actor)
        yield
