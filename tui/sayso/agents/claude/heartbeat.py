"""Claude Code's heartbeat. It is written only when it changes, so an old one is not stale."""

from sayso.agents.kit.heartbeats import HeartbeatFinder
from sayso.core.events import Event, Facts, Kind, Source
from sayso.core.jsonio import Json, number, text

_KINDS_BY_STATUS = {
    "busy": Kind.HEARTBEAT_BUSY,
    "waiting": Kind.HEARTBEAT_WAITING,
    "shell": Kind.HEARTBEAT_BACKGROUND,
    "idle": Kind.HEARTBEAT_IDLE,
}


class ClaudeFinder(HeartbeatFinder):
    """Finds sessions by Claude Code's heartbeats, which also give a status, a title and a pane."""

    def facts(self, heartbeat: Json) -> Facts:
        facts = super().facts(heartbeat)
        if text(heartbeat, "nameSource") != "derived":
            facts.title = text(heartbeat, "name") or None
        tmux_target = text(heartbeat, "tmux")  # ends in the pane's id, such as %3
        is_headless = text(heartbeat, "entrypoint").startswith("sdk")
        if "%" in tmux_target and not is_headless:
            facts.pane = tmux_target[tmux_target.rindex("%") :]
        return facts

    def status_event(self, heartbeat: Json) -> Event | None:
        kind = _KINDS_BY_STATUS.get(text(heartbeat, "status"))
        if kind is None:
            return None
        waiting_for = text(heartbeat, "waitingFor")
        if kind is Kind.HEARTBEAT_WAITING and waiting_for == "dialog open":
            kind = Kind.HEARTBEAT_DIALOG
        at_ms = number(heartbeat, "statusUpdatedAt") or number(heartbeat, "updatedAt")
        return Event(kind, at_ms / 1000, Source.HEARTBEAT, label=waiting_for)
