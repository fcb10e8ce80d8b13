"""Resuming a dead session in a new tmux window, for `sayso resume`, the board's keys and the hub."""

import contextlib
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from sayso.agents import AGENTS
from sayso.agents.base import Agent
from sayso.core.events import SessionKey
from sayso.protocol.snapshot import SessionView
from sayso.protocol.wire import UserError
from sayso.setup import starting
from sayso.setup.started import Resumed
from sayso.storage import state_lock
from sayso.tmux import attach, windows
from sayso.tmux.server import TmuxError

# An id comes from an agent's files or hooks. With these characters it is no option, path or shell word.
_PLAIN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,199}")


def problem(key: SessionKey, folder: str, *, is_empty: bool) -> str:
    """Why the session can never be resumed. Empty if it can. It does not touch the disk."""
    agent = AGENTS.get(key.agent)
    if agent is None:
        return f"this Sayso does not know the agent {key.agent}"
    if not _PLAIN_ID.fullmatch(key.id):
        return "its id is not one that can be put on a command line"
    if not agent.command or agent.resume_arguments(key.id, is_empty=is_empty) is None:
        return f"Sayso knows no command that resumes it in {agent.title}"
    if not folder.startswith("/"):
        return "its folder is not known"
    return ""


def resume(session: SessionView, hub_pid: int | None = None) -> Resumed:
    """For a dead session of this machine. It blocks. Raises UserError."""
    key = SessionKey(session.agent, session.session_id)
    if why := problem(key, session.cwd, is_empty=session.empty):
        raise UserError(why)
    agent = AGENTS[key.agent]
    arguments = [starting.program(agent), *(agent.resume_arguments(key.id, is_empty=session.empty) or ())]
    folder = starting.existing_folder(session.cwd)
    variables = _variables(agent, session.account)
    # With the time in it, a window from an earlier death of the session does not count.
    mark = f"{zlib.crc32(key.id.encode()):08x}-{session.since:.0f}"
    with _one_at_a_time():
        server, tmux_session = starting.find_tmux(hub_pid, may_start=True)
        _refuse_twice(server, mark)
        launch = starting.Launch(agent, arguments, folder, variables, session.name or session.project)
        pane, buffer = starting.open_window(server, tmux_session, launch)
        with contextlib.suppress(TmuxError):  # it may have closed already
            windows.mark_resuming(pane, mark)
    return Resumed(agent, folder, pane, buffer)


@contextlib.contextmanager
def _one_at_a_time() -> Iterator[None]:
    """Two views, or a view and the CLI, may resume at the same moment."""
    try:
        with state_lock.locked():
            yield
    except TmuxError as error:
        raise UserError(str(error)) from None
    except OSError as error:
        raise UserError(f"Sayso's state folder cannot be opened: {error.strerror}") from None


def _refuse_twice(server: str, mark: str) -> None:
    """The row stays until the agent reports, which a dialog about trust or a login can delay for long."""
    for pane in windows.resuming_panes(server, mark):
        if not pane.last_lines().endswith(attach.PRESS_ENTER):
            index, session = pane.facts("window_index", "session_name")
            raise UserError(f"it was already resumed, in tmux window {session}:{index}")


def _variables(agent: Agent, account: str) -> dict[str, str]:
    variables = starting.own_variables(agent)
    if not (account and agent.folder_variable) or Path(account) == agent.folder():
        return variables
    variables.pop(agent.folder_variable, None)
    if value := agent.variable_for(Path(account)):
        variables[agent.folder_variable] = value
    return variables
