"""The views that are attached to the hub through its socket."""

from collections.abc import Callable
from dataclasses import dataclass

from sayso.protocol import wire
from sayso.system.changes import Changes, Published


@dataclass(eq=False, slots=True)
class Viewer:
    """One attached view, or another hub that follows this one."""

    send_on_shutdown: Callable[[bytes], None]  # writes without waiting
    heir: bool = False  # it takes the socket over when the hub quits
    attended: bool = True  # false for a stalled terminal, and for another hub that has no view of its own
    has_phone: bool = False  # it is a hub with a working phone channel
    hosts: tuple[str, ...] = ()  # to follow for as long as it is attached


class Viewers:
    """All attached views. A hub that runs inside a view has that one besides, and a working phone
    channel counts as one."""

    def __init__(self, changes: Changes, *, headless: bool) -> None:
        self._attached: Published[frozenset[Viewer]] = Published(changes, frozenset())
        self._headless = headless
        self.is_own_view_attended: Callable[[], bool] = lambda: True
        self.has_own_phone: Callable[[], bool] = lambda: False

    def attach(self, viewer: Viewer) -> None:
        self._attached.value |= {viewer}

    def detach(self, viewer: Viewer) -> None:
        self._attached.value -= {viewer}

    def __len__(self) -> int:
        return len(self._attached.value)

    @property
    def is_attended(self) -> bool:
        """Whether a person could see a card."""
        if not self._headless and self.is_own_view_attended():
            return True
        return self.has_own_phone() or any(viewer.attended for viewer in self._attached.value)

    @property
    def has_view(self) -> bool:
        return not self._headless or self.has_own_phone() or bool(self._attached.value)

    @property
    def has_phone_elsewhere(self) -> bool:
        """Whether a hub that follows this one brings its requests to a phone."""
        return any(viewer.has_phone for viewer in self._attached.value)

    @property
    def has_heir(self) -> bool:
        return any(viewer.heir for viewer in self._attached.value)

    @property
    def hosts(self) -> list[str]:
        return [host for viewer in self._attached.value for host in viewer.hosts]

    def announce_move(self) -> None:
        for viewer in self._attached.value:
            viewer.send_on_shutdown(wire.MOVING)
