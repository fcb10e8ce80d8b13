"""A thread that some Codex process has loaded."""

from dataclasses import dataclass, field
from pathlib import Path

from sayso.agents.codex import transcript
from sayso.core.events import Process
from sayso.core.jsonio import Json, text
from sayso.system import jsonl

LOCKS = "thread-writer-locks"


def locked_at(folder: Path, thread_id: str) -> float:
    """When the thread was last loaded, or 0 if it is not."""
    stamp = jsonl.stamp(folder / LOCKS / f"{thread_id}.lock")
    return stamp[2] / 1e9 if stamp else 0.0


@dataclass(eq=False)
class Thread:
    id: str
    locked_at: float
    holder: Process | None = None
    window: Process | None = None  # a best guess, which decides only whether it gets a row
    rollout: str | None = None
    header: Json = field(default_factory=dict)
    title: str | None = None
    shown_since: float = 0.0
    loader: Process | None = None  # the window that loaded it, where that is proved
    is_left: bool = False  # its loader has loaded another since
    doubted_at: float = 0.0  # some window joined another thread then
    vouched_at: float = 0.0  # its loader was still showing it then
    _turn: tuple[object, bool] = (None, False)

    @property
    def parent(self) -> str:
        parent = text(self.header, "session_id")
        return parent if parent != self.id else ""

    @property
    def active_at(self) -> float:
        stamp = jsonl.stamp(self.rollout) if self.rollout else None
        return max(self.locked_at, stamp[2] / 1e9 if stamp else 0.0)

    def is_in_turn(self) -> bool:
        if self.rollout and (stamp := jsonl.stamp(self.rollout)) != self._turn[0]:
            self._turn = stamp, transcript.is_in_turn(self.rollout)
        return self._turn[1]
