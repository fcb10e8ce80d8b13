"""Giving a message to an agent through its pane. All of it blocks, so it runs in a thread."""

import re
import time

from sayso.agents import AGENTS
from sayso.agents.kit import input_box
from sayso.core.events import Facts
from sayso.core.text import visible
from sayso.protocol.wire import UserError
from sayso.system import processes
from sayso.tmux.panes import Pane

_SHOWS_WITHIN = 5.0
# Some agents take an Enter that closely follows a paste for a part of it.
_AFTER_PASTE = 0.2


def impossible(agent: str, facts: Facts) -> str:
    if not AGENTS[agent].takes_pastes:
        return f"Sayso has no safe way to send a message to {AGENTS[agent].title}"
    return "" if facts.pane and facts.tmux and facts.process else "that session is in no known tmux pane"


def _pane(agent: str, facts: Facts) -> tuple[Pane, str]:
    """The session's pane, and what would get keys there instead of the agent."""
    if why := impossible(agent, facts):
        raise UserError(why)
    pane, process = Pane(facts.tmux or "", facts.pane or ""), facts.window or facts.process
    in_mode, tty = pane.facts("pane_in_mode", "pane_tty")
    if not (process and processes.is_alive(process)) or processes.terminal(process.pid) != tty:
        raise UserError("its pane runs something else")
    if not processes.is_in_foreground(process.pid):
        return pane, "something else is in front in its pane"
    return pane, "its pane is in copy mode" if in_mode != "0" else ""


def obstacle(agent: str, facts: Facts) -> str:
    """What a paste has to wait for. Raises UserError or TmuxError if it can never be made."""
    pane, why = _pane(agent, facts)
    if why:
        return why
    draft = input_box.draft(AGENTS[agent], pane.text(styled=True))
    return "its input box is not showing" if draft is None else "a draft is in its input box" if draft else ""


def as_prompt(text: str) -> str:
    """The text in a form that an input box takes for words, and not for a command or the paste's end."""
    plain = visible(text.replace("\r\n", "\n"))
    # The final space ends a completion menu, and keeps a backslash from escaping the Enter.
    return ("Message: " if re.match(r"[!/#?&$]|\d+\.(\s|$)", plain) else "") + plain + " "


def _holds(agent: str, pane: Pane, text: str) -> bool:
    """Whether the input box shows this text, or the note that stands for a long paste."""
    draft = input_box.draft(AGENTS[agent], pane.text(styled=True)) or ""
    return draft.startswith((as_prompt(text).split()[0][:8], "[Paste"))


def paste(agent: str, facts: Facts, text: str) -> None:
    if why := obstacle(agent, facts):
        raise UserError(why)
    pane, deadline = _pane(agent, facts)[0], time.monotonic() + _SHOWS_WITHIN
    pane.paste(as_prompt(text))
    while not _holds(agent, pane, text):
        if time.monotonic() > deadline:
            raise UserError("its input box did not take the text")
        time.sleep(0.05)
    time.sleep(_AFTER_PASTE)


def submit(agent: str, facts: Facts, text: str) -> str:
    """Press Enter, or return why not."""
    pane, why = _pane(agent, facts)
    if why or not _holds(agent, pane, text):
        return why or "its input box changed"
    pane.paste("\r", bracketed=False)
    return ""
