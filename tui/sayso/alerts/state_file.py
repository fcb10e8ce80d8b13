"""Which alerts have been sent, so that a restart, or a view that takes over the hub, repeats none."""

from dataclasses import dataclass, field
from pathlib import Path

from sayso.alerts.quota_thresholds import ReachedThreshold
from sayso.core import jsonio, typed_json
from sayso.core.typed_json import Integer, Number
from sayso.fileedit.atomic import write_atomic
from sayso.storage import paths
from sayso.system.jsonl import read_object

VERSION = 1


@dataclass(frozen=True, slots=True)
class BlockedSession:
    """A blocked session whose alert was handled before the hub quit."""

    until: Number  # a dialog that opened by then has the same cause
    pushed: tuple[str, ...]  # the ids of the push targets that got it
    reminders: Integer = 0
    is_muted: bool = False  # it gets no more reminders


@dataclass(frozen=True, slots=True)
class SavedAlerts:
    """The file's content. Times are on the wall clock."""

    version: Integer = VERSION
    muted_until: Number | None = None
    quota: dict[str, ReachedThreshold] = field(default_factory=dict)  # by quota window
    blocks: dict[str, BlockedSession] = field(default_factory=dict)  # by session


def file() -> Path:
    return paths.state_dir() / "alerts.json"


def load() -> SavedAlerts:
    """Empty if the file is missing, damaged or of another version."""
    try:
        saved = typed_json.build(SavedAlerts, read_object(file()) or {})
    except ValueError:
        return SavedAlerts()
    return saved if saved.version == VERSION else SavedAlerts()


def save(state: SavedAlerts) -> None:
    """Raises OSError."""
    if state != load():
        write_atomic(file(), jsonio.dumps(state))
