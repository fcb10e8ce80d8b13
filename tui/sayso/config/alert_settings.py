"""The [alerts] table of the config."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from sayso.agents import AGENTS
from sayso.core import durations
from sayso.protocol.alerts import DEFAULTS, AlertEvent, AlertMethod, Choices, Preferences

OSC = ("auto", "9", "777", "99")

TEMPLATE = """
[alerts]
# How you are told of each event: bell, title, tmux, terminal, desktop, command, push.
# A table such as [alerts.NAME] sets any of these five for one agent.
permission = ["bell", "push"]
input = ["bell", "push"]
finished = ["push"]
failed = ["push"]
quota = ["bell"]

# What "command" runs, through sh. It gets the alert as JSON on stdin.
command = ""

# Whether alerts on this machine quote the command or the reply. Each push target has its own setting.
details = false

# How long the mute key silences alerts.
mute_for = "30m"

# The sequence that "terminal" sends: auto, 9, 777 or 99.
osc = "auto"
"""


def _ways(value: object) -> frozenset[AlertMethod]:
    given = value if isinstance(value, list) else [value]
    for item in given:
        if str(item).strip().lower() not in tuple(AlertMethod):
            raise ValueError(f"{item!r} is not one of {', '.join(AlertMethod)}; write [] for no alert")
    return frozenset(AlertMethod(str(item).strip().lower()) for item in given)


def _for_agent(value: object) -> Choices:
    if not isinstance(value, dict):
        raise ValueError('this must be a table of events, such as finished = ["bell"]')
    choices = {}
    for name, ways in value.items():
        try:
            if name not in tuple(AlertEvent):
                raise ValueError(f"there is no such event, only {', '.join(AlertEvent)}")
            choices[AlertEvent(name)] = _ways(ways)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
    return choices


def _command(value: object) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise ValueError("give a shell command, in quotes")
    return value.strip()


def switch(value: object) -> bool:
    if (given := str(value).strip().lower()) not in ("true", "false"):
        raise ValueError(f"{value!r} is not one of true, false")
    return given == "true"


def length(value: object) -> float:
    if math.isinf(seconds := durations.parse(str(value))):
        raise ValueError("it must end; write it like 90s, 10m or 1h")
    return seconds


def _mute_for(value: object) -> float:
    if (seconds := length(value)) < 1:
        raise ValueError("it must be at least 1s")
    return seconds


def _osc(value: object) -> str:
    if (given := str(value).strip().lower()) not in OSC:
        raise ValueError(f"{value!r} is not one of {', '.join(OSC)}")
    return given


_PLAIN: dict[str, Callable[[object], object]] = {
    "command": _command,
    "details": switch,
    "mute_for": _mute_for,
    "osc": _osc,
}


def parse(name: str, value: object) -> object:
    if name in tuple(AlertEvent):
        return _ways(value)
    if name in AGENTS:
        return _for_agent(value)
    if name not in _PLAIN:
        raise ValueError("there is no such setting, event or agent")
    return _PLAIN[name](value)


def preferences(table: Mapping[str, Any]) -> Preferences:
    """From the values that `parse` returned."""
    return Preferences(
        {occasion: table.get(occasion, DEFAULTS[occasion]) for occasion in AlertEvent},
        {name: choices for name, choices in table.items() if name in AGENTS},
        **{name: value for name, value in table.items() if name in _PLAIN},
    )


def toggle(occasion: AlertEvent, way: AlertMethod, agent: str = "") -> None:
    """Turn a way on or off. An agent whose choice comes to equal the common one follows that again."""
    from sayso.config import config_file
    from sayso.storage import paths, toml_file

    before = preferences(config_file.load().alerts)
    chosen = before.chosen(occasion, agent) ^ {way}
    names = [str(way) for way in AlertMethod if way in chosen]
    if not agent:
        config_file.save(str(occasion), names, "alerts")
    elif agent not in before.by_agent:
        config_file.save(agent, {str(occasion): names}, "alerts")
    else:
        with toml_file.editing(paths.config_file(), "") as document:
            tables: Any = document["alerts"]
            if chosen == before.chosen(occasion):
                del tables[agent][str(occasion)]
            else:
                tables[agent][str(occasion)] = names
