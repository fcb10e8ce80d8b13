"""What an alert is, how it may be given, and what views are told of alerts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto

from sayso.core.typed_json import Number


class AlertEvent(StrEnum):
    PERMISSION = auto()
    INPUT = auto()
    FINISHED = auto()
    FAILED = auto()
    QUOTA = auto()


class AlertMethod(StrEnum):
    BELL = auto()
    TITLE = auto()
    TMUX = auto()
    TERMINAL = auto()  # a desktop notification that the terminal shows
    DESKTOP = auto()
    COMMAND = auto()
    PUSH = auto()


Choices = Mapping[AlertEvent, frozenset[AlertMethod]]

DEFAULTS: Choices = {
    AlertEvent.PERMISSION: frozenset({AlertMethod.BELL, AlertMethod.PUSH}),
    AlertEvent.INPUT: frozenset({AlertMethod.BELL, AlertMethod.PUSH}),
    AlertEvent.FINISHED: frozenset({AlertMethod.PUSH}),
    AlertEvent.FAILED: frozenset({AlertMethod.PUSH}),
    AlertEvent.QUOTA: frozenset({AlertMethod.BELL}),
}


@dataclass(frozen=True, slots=True)
class Alert:
    occasion: AlertEvent
    agent: str
    machine: str
    session_id: str = ""
    project: str = ""
    cwd: str = ""
    pane: str | None = None
    tmux: str | None = None
    request_id: str | None = None
    risks: tuple[str, ...] = ()
    detail: str = ""  # content: the command or the reply. It leaves Sayso only if the user has opted in
    window: str = ""
    used_percent: Number | None = None
    resets_at: Number | None = None
    is_remote: bool = False


@dataclass(frozen=True, slots=True)
class Burst:
    """Alerts that came together, and sound as one."""

    id: str
    at: Number  # on the hub's monotonic clock
    alerts: tuple[Alert, ...]


@dataclass(frozen=True, slots=True)
class Standing:
    """An alert that has sounded and still holds."""

    id: str
    at: Number  # on the hub's monotonic clock
    blocks: bool
    alert: Alert


@dataclass(frozen=True, slots=True)
class AlertState:
    muted_until: Number | None = None  # on the hub's monotonic clock
    bursts: tuple[Burst, ...] = ()  # the last few
    standing: tuple[Standing, ...] = ()
    pushes: bool = False  # it has push targets of its own
    push_failures: dict[str, str] = field(default_factory=dict)  # why a target's last push failed, by its id


@dataclass(frozen=True, slots=True)
class Preferences:
    ways: Choices = field(default_factory=lambda: DEFAULTS)
    by_agent: Mapping[str, Choices] = field(default_factory=dict)
    command: str = ""
    details: bool = False
    mute_for: float = 1800.0
    osc: str = "auto"

    def chosen(self, occasion: AlertEvent, agent: str = "") -> frozenset[AlertMethod]:
        return self.by_agent.get(agent, {}).get(occasion, self.ways[occasion])

    def wants(self, way: AlertMethod, alert: Alert) -> bool:
        return way in self.chosen(alert.occasion, alert.agent)

    def is_audible(self, alert: Alert) -> bool:
        return bool(self.chosen(alert.occasion, alert.agent) - {AlertMethod.PUSH})

    def for_title(self, state: AlertState) -> list[Alert]:
        alerts = [each.alert for each in state.standing if self.wants(AlertMethod.TITLE, each.alert)]
        return alerts if state.muted_until is None else []
