"""Claude Code's heartbeat. It is written on change only, so its age says nothing."""

from sayso.agents.kit.heartbeats import HeartbeatFinder
from sayso.core.events import Event, Facts, Kind, Source
from sayso.core.jsonio import Json, number, text

_PULSES = {
    "busy": Kind.HEARTBEAT_BUSY,
    "waiting": Kind.HEARTBEAT_WAITING,
    "shell": Kind.HEARTBEAT_BACKGROUND,
    "idle": Kind.HEARTBEAT_IDLE,
}


class ClaudeFinder(HeartbeatFinder):
    def facts(self, beat: Json) -> Facts:
        facts = super().facts(beat)
        if text(beat, "nameSource") != "derived":
            facts.title = text(beat, "name") or None
        if not text(beat, "entrypoint").startswith("sdk") and "%" in (place := text(beat, "tmux")):
            facts.pane = place[place.rindex("%") :]
        return facts

    def pulse(self, beat: Json) -> Event | None:
        kind = _PULSES.get(text(beat, "status"))
        if kind is Kind.HEARTBEAT_WAITING and text(beat, "waitingFor") == "dialog open":
            kind = Kind.HEARTBEAT_DIALOG
        at = (number(beat, "statusUpdatedAt") or number(beat, "updatedAt")) / 1000
        return Event(kind, at, Source.HEARTBEAT, label=text(beat, "waitingFor")) if kind else None
