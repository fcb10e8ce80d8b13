"""Other hosts' alerts, as needs of this hub's. Their own hubs have judged what deserves one."""

from collections.abc import Iterable
from dataclasses import replace

from sayso.alerts.detection import Need
from sayso.core.session import remember
from sayso.protocol.snapshot import Snapshot, on_host

_FRESH = 10.0
_MOST = 200


class RemoteNeeds:
    def __init__(self) -> None:
        self.pushing: set[str] = set()  # the hosts that send their own pushes
        self._known: dict[str, Need] = {}  # it outlasts a link, so that a new one repeats nothing
        self._holding: dict[str, list[Need]] = {}

    def hear(self, host: str, theirs: Snapshot, now: float) -> None:
        (self.pushing.add if theirs.alerts.pushes else self.pushing.discard)(host)
        holding = self._holding[host] = []
        for standing in theirs.alerts.standing[:_MOST]:
            name, alert = on_host(host, standing.id), standing.alert
            is_news = standing.blocks or theirs.monotonic - standing.at < _FRESH
            # Two hosts may watch each other.
            if alert.is_remote or not (is_news or name in self._known):
                continue
            request_id = alert.request_id and on_host(host, alert.request_id)
            alert = replace(alert, machine=host, pane=None, tmux=None, request_id=request_id, is_remote=True)
            need = self._known.pop(name, None) or Need(alert, None, now, 0.0, standing.blocks)
            need.alert = alert
            remember(self._known, name, need, 10 * _MOST)
            holding.append(need)

    def of(self, hosts: Iterable[str]) -> list[Need]:
        return [need for host in hosts for need in self._holding.get(host, ())]
