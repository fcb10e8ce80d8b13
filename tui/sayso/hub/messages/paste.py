"""Giving a message to an agent through its pane. What touches the pane blocks, so it runs in a thread."""

import re
import time
from dataclasses import replace

from sayso.agents import AGENTS
from sayso.agents.kit import input_box
from sayso.core.board import Board
from sayso.core.events import Facts
from sayso.core.session import Session
from sayso.core.text import visible
from sayso.protocol.wire import UserError
from sayso.system import processes
from sayso.tmux.panes import Pane

_PASTE_TIMEOUT = 5.0
_POLL_INTERVAL = 0.05
# Some agents take an Enter that closely follows a paste for a part of it.
DELAY_AFTER_PASTE = 0.2
# An input box takes these at its start for a command, a mention or a menu's choice.
_SPECIAL_START = re.compile(r"[!/#?&$]|\d+\.(\s|$)")
_LONG_PASTE_NOTE = "[Paste"


def require_possible(agent: str, facts: Facts) -> None:
    """Raises UserError."""
    if not AGENTS[agent].takes_pastes:
        raise UserError(f"Sayso has no safe way to send a message to {AGENTS[agent].title}")
    if facts.input_obstacle:
        raise UserError(facts.input_obstacle)
    if not (facts.pane and facts.tmux and facts.process):
        raise UserError("that session is in no known tmux pane")


def pane_facts(board: Board, session: Session) -> Facts:
    """A copy of the facts, for a thread. Call it on the hub's loop. Raises UserError."""
    facts = session.facts
    shown_by = [other.facts.client_process or other.facts.process for other in board.sessions.values()]
    if shown_by.count(facts.client_process or facts.process) > 1:
        raise UserError("its pane holds several sessions")
    return replace(facts)


def obstacle(agent: str, facts: Facts) -> str:
    """What a paste has to wait for. Raises UserError or TmuxError if it can never be made."""
    if why := obstacle_to_keys(agent, facts):
        return why
    draft = _draft(agent, facts)
    if draft is None:
        return "its input box is not showing"
    if draft:
        return "a draft is in its input box"
    return ""


def paste(agent: str, facts: Facts, text: str) -> None:
    if why := obstacle(agent, facts):
        raise UserError(why)
    deadline = time.monotonic() + _PASTE_TIMEOUT
    pane_of(facts).paste(as_typed(text))
    while not _shows(agent, facts, text):
        if time.monotonic() > deadline:
            raise UserError("its input box did not take the text")
        time.sleep(_POLL_INTERVAL)
    time.sleep(DELAY_AFTER_PASTE)


def submit(agent: str, facts: Facts, text: str) -> str:
    """Press Enter, or return why not."""
    if why := obstacle_to_keys(agent, facts):
        return why
    if not _shows(agent, facts, text):
        return "its input box changed"
    pane_of(facts).paste("\r", bracketed=False)
    return ""


def as_typed(text: str) -> str:
    """The text in a form that an input box takes for words, and not for a command or the paste's end."""
    plain = visible(text.replace("\r\n", "\n"))
    if _SPECIAL_START.match(plain):
        plain = f"Message: {plain}"
    # The final space ends a completion menu, and keeps a backslash from escaping the Enter.
    return plain + " "


def pane_of(facts: Facts) -> Pane:
    return Pane(facts.tmux or "", facts.pane or "")


def obstacle_to_keys(agent: str, facts: Facts) -> str:
    """What would get the keys in the session's pane, instead of the agent."""
    if facts.input_obstacle:
        return facts.input_obstacle
    require_possible(agent, facts)
    process = facts.client_process or facts.process
    in_mode, tty = pane_of(facts).facts("pane_in_mode", "pane_tty")
    if process is None or not processes.is_alive(process) or processes.terminal(process.pid) != tty:
        raise UserError("its pane runs something else")
    if not processes.is_in_foreground(process.pid):
        return "something else is in front in its pane"
    if in_mode != "0":
        return "its pane is in copy mode"
    return ""


def _draft(agent: str, facts: Facts) -> str | None:
    return input_box.draft(AGENTS[agent], pane_of(facts).text(styled=True))


def _shows(agent: str, facts: Facts, text: str) -> bool:
    return is_in_box(agent, pane_of(facts).text(styled=True), as_typed(text))


def is_in_box(agent: str, screen: str, text: str) -> bool:
    """Whether the input box shows the text's start or its end, or the note that stands for a long paste."""
    if not text.strip():
        return False
    draft = input_box.draft(AGENTS[agent], screen) or ""
    shows_start = draft.startswith((text.split()[0][:8], _LONG_PASTE_NOTE))
    return shows_start or input_box.ends_with(AGENTS[agent], screen, text)
