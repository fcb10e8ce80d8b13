"""Stopping a turn with Escape in the agent's pane. All of it blocks, so it runs in a thread."""

import re
import time

from sayso.agents import AGENTS
from sayso.agents.kit import input_box
from sayso.core.events import Facts
from sayso.hub.messages import paste
from sayso.protocol.wire import UserError

_ESCAPE = "\x1b"
# Ctrl+U and Backspace. Unlike Ctrl+C, they do nothing to a turn or a dialog.
_ERASE_LINES = "\x15\x7f" * 20
_MAX_ERASURES = 20
_SIGN_LINES = 12  # from the bottom. Further up, the agent's own output could pass for a sign
_REDRAW_TIMEOUT = 2.0
_POLL_INTERVAL = 0.05


def require_possible(agent: str, facts: Facts) -> None:
    """Raises UserError."""
    adapter = AGENTS[agent]
    if not adapter.working_sign:
        raise UserError(adapter.interrupt_advice() or f"Sayso has no safe way to interrupt {adapter.title}")
    if not (facts.pane and facts.tmux and facts.process):
        raise UserError("that session is in no known tmux pane")


def press(agent: str, facts: Facts) -> None:
    """Raises UserError or TmuxError."""
    adapter = AGENTS[agent]
    _press_if_shown(agent, facts, adapter.working_sign)
    if not adapter.second_escape_sign:
        return
    deadline = time.monotonic() + _REDRAW_TIMEOUT
    while not _has_sign(_screen(facts), adapter.second_escape_sign):
        if time.monotonic() > deadline:
            raise UserError("it did not take the key; look at its pane")
        time.sleep(_POLL_INTERVAL)
    _press_if_shown(agent, facts, adapter.second_escape_sign)


def has_stopped(agent: str, facts: Facts, message: str) -> bool:
    """Whether the pane shows the input box and no work. `message` is the one that began the turn."""
    adapter = AGENTS[agent]
    screen = _screen(facts)
    if _has_sign(screen, adapter.working_sign) or _has_sign(screen, adapter.second_escape_sign):
        return False
    return input_box.draft(adapter, screen) is not None or paste.is_in_box(agent, screen, message)


def erase_returned(agent: str, facts: Facts, message: str) -> None:
    """An agent may put the interrupted message back in its box, where it would hold up the next."""
    screen = _screen(facts)
    if not paste.is_in_box(agent, screen, message):
        return
    for _ in range(_MAX_ERASURES):
        if input_box.draft(AGENTS[agent], screen) == "" or paste.obstacle_to_keys(agent, facts):
            return
        paste.pane_of(facts).paste(_ERASE_LINES, bracketed=False)
        time.sleep(paste.DELAY_AFTER_PASTE)
        screen = _screen(facts)


def _press_if_shown(agent: str, facts: Facts, sign: str) -> None:
    if why := paste.obstacle_to_keys(agent, facts):
        raise UserError(why)
    screen = _screen(facts)
    # Under a dialog, an earlier message can pass for the box. It never passes for an empty one.
    if input_box.draft(AGENTS[agent], screen) != "":
        raise UserError("its pane shows a dialog or a draft")
    if not _has_sign(screen, sign):
        raise UserError("its pane does not show it at work")
    paste.pane_of(facts).paste(_ESCAPE, bracketed=False)


def _screen(facts: Facts) -> str:
    return paste.pane_of(facts).text(styled=True)


def _has_sign(screen: str, sign: str) -> bool:
    lines = [line for line in input_box.plain(screen).splitlines() if line.strip()]
    return bool(sign) and any(re.search(sign, line) for line in lines[-_SIGN_LINES:])
