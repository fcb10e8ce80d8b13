"""What a scripted model can do. Each step of a script answers one request from the agent."""

import itertools
import threading
from dataclasses import dataclass, field

from tests.support.waiting import until

_subagents = itertools.count(1)


@dataclass
class Say:
    """Text. On its own it ends the turn."""

    text: str


@dataclass
class Shell:
    """A command that needs approval. Claude Code does not ask about read-only ones, such as `ls`."""

    command: str
    background: bool = False
    reason: str = "The task needs it"


@dataclass
class Tool:
    """A call to any tool. Codex names a tool in a namespace as `namespace.tool`."""

    name: str
    input: dict = field(default_factory=dict)


class Together:
    """Several calls, or text and calls, in one message."""

    def __init__(self, *steps):
        self.steps = steps


class Subagent:
    """Starts a subagent that follows `steps`. The parent goes on to its own next step."""

    def __init__(self, *steps):
        self.steps = steps
        self.number = next(_subagents)
        self.prompt = f"Subtask {self.number}."


@dataclass
class Patch:
    """Codex's `apply_patch`. `body` is what stands between the Begin Patch and End Patch lines."""

    body: str


@dataclass
class Script:
    """Codex's code mode: JavaScript for its `exec` tool, or a `Shell` step to be called from there."""

    source: str | Shell


class Hang:
    """A reply that stalls until `release()`, and then goes on as `then`."""

    def __init__(self, then=None):
        self.then = then or Say("Done.")
        self.reached = threading.Event()
        self.released = threading.Event()

    def wait(self, timeout=15):
        """Return once the agent is waiting for this reply."""
        until(self.reached.is_set, timeout, lambda: "the agent never asked for the stalled reply")

    def release(self):
        self.released.set()


@dataclass
class ApiError:
    """An HTTP error. It answers every retry too."""

    status: int = 500
    message: str = "The scripted model broke"


@dataclass
class UsageLimit(ApiError):
    status: int = 429
    message: str = "The usage limit has been reached"
