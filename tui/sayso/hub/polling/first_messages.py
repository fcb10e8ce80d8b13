"""Finding the first message of each session that has no title, to stand in for one."""

import time
from collections.abc import Container

from sayso.agents.base import Agent
from sayso.agents.history import History
from sayso.core.events import Facts, Report, SessionKey, Source


class FirstMessages:
    """Keeps each history until it has given a message, so that no line is read twice."""

    def __init__(self) -> None:
        self._histories: dict[tuple[SessionKey, str], History | None] = {}

    def keep_only(self, untitled: Container[SessionKey]) -> None:
        self._histories = {place: each for place, each in self._histories.items() if place[0] in untitled}

    def reports(self, agent: Agent, key: SessionKey, transcript: str) -> list[Report]:
        if (key, transcript) not in self._histories:
            self._histories[key, transcript] = agent.history(key.id, Facts(transcript=transcript))
        history = self._histories[key, transcript]
        message = history.first_message() if history else ""
        if not message:
            return []
        return [Report(key, time.time(), Source.TRANSCRIPT, Facts(first_message=message))]
