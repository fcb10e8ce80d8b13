"""What each mode means, for the agent whose mode is being chosen."""

from collections.abc import Iterator

from sayso.agents.base import Agent
from sayso.core.modes import Mode
from sayso.ui.render.lines import PLAIN, Line
from sayso.ui.render.palette import Palette

_MEANINGS = {
    Mode.OFF: "No hooks. Its state is still read from its files.",
    Mode.WATCH: "State only. It asks in its own pane.",
    Mode.APPROVE: "You answer its requests here.",
    Mode.GATE: "Also holds shell commands that it would not ask about.",
}
# Each takes one row of a 40-column pane.
_SHORT_MEANINGS = {
    Mode.OFF: "No hooks; reads its files",
    Mode.WATCH: "State only; no requests",
    Mode.APPROVE: "Answer its requests here",
    Mode.GATE: "Also holds shell commands",
}
_GUTTER_WIDTH = len("● approve  ")
_MIN_WIDTH_FOR_SENTENCES = _GUTTER_WIDTH + max(map(len, _MEANINGS.values()))


def mode_lines(agent: Agent, current: Mode, width: int, palette: Palette) -> Iterator[Line]:
    """A line for each mode that the agent has, with the current one marked."""
    meanings = _MEANINGS if width >= _MIN_WIDTH_FOR_SENTENCES else _SHORT_MEANINGS
    muted = palette.style("muted")
    for mode in (Mode.OFF, *agent.modes):
        if mode is current:
            gutter = f"● {mode}".ljust(_GUTTER_WIDTH), palette.style("blue", bold=True)
            yield Line([(meanings[mode], PLAIN)], gutter)
        else:
            yield Line([(meanings[mode], muted)], (f"○ {mode}".ljust(_GUTTER_WIDTH), muted))
