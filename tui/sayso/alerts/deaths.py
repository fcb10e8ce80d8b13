"""The alerts for agents that have died in mid-turn."""

from sayso.alerts.pending import PendingAlert
from sayso.core.board import Board
from sayso.core.deaths import DeadSession
from sayso.core.events import SessionKey
from sayso.protocol.alerts import Alert, AlertEvent
from sayso.protocol.snapshot import project_name

# An agent's word that the user quit it may come just after its process has gone.
_GRACE = 0.8


class DeathDetector:
    """One alert for each death, for as long as its row is on the board."""

    def __init__(self, board: Board, machine: str) -> None:
        self._board = board
        self._machine = machine
        self._by_death: dict[tuple[SessionKey, float], PendingAlert] = {}

    def detect(self) -> list[PendingAlert]:
        self._by_death = {
            (key, dead.at): self._by_death.get((key, dead.at)) or self._new_alert(dead)
            for key, dead in self._board.dead.items()
            if dead.in_turn and dead.is_news
        }
        return list(self._by_death.values())

    def _new_alert(self, dead: DeadSession) -> PendingAlert:
        session = dead.session
        alert = Alert(
            occasion=AlertEvent.FAILED,
            agent=session.key.agent,
            machine=self._machine,
            session_id=session.key.id,
            project=project_name(session.origin),
            cwd=dead.folder,
            died=True,
        )
        return PendingAlert(alert, raised_at=self._board.clock.monotonic(), grace=_GRACE)
