"""What the user has been told, so that a restart, or a view that takes over the hub, repeats nothing."""

from dataclasses import dataclass, field
from pathlib import Path

from sayso.core import jsonio, typed_json
from sayso.core.typed_json import Integer, Number
from sayso.fileedit.files import write_atomic
from sayso.storage import paths
from sayso.system.jsonl import read_object

VERSION = 1


@dataclass(frozen=True, slots=True)
class Threshold:
    percent: Integer
    resets_at: Number


@dataclass(frozen=True, slots=True)
class Block:
    until: Number
    pushed: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Memory:
    """Times are on the wall clock."""

    version: Integer = VERSION
    muted_until: Number | None = None
    quota: dict[str, Threshold] = field(default_factory=dict)  # by window
    blocks: dict[str, Block] = field(default_factory=dict)  # by session


def file() -> Path:
    return paths.state_dir() / "alerts.json"


def load() -> Memory:
    try:
        memory = typed_json.build(Memory, read_object(file()) or {})
    except ValueError:
        return Memory()
    return memory if memory.version == VERSION else Memory()


def save(memory: Memory) -> None:
    """Raises OSError."""
    if memory != load():
        write_atomic(file(), jsonio.dumps(memory))
