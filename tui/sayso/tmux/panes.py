"""Finding the pane of a process, reading it, and pasting into it."""

import contextlib
import secrets
from dataclasses import dataclass

from sayso.system import processes
from sayso.tmux.server import TmuxError, all_panes, run, table

_MAX_LAST_LINES = 12


@dataclass(frozen=True, slots=True)
class Pane:
    """One pane of one tmux server."""

    server: str
    id: str

    def text(self, *, styled: bool = False) -> str:
        return run(self.server, "capture-pane", "-pe" if styled else "-p", "-t", self.id)

    def last_lines(self) -> str:
        """The last few lines that are not blank. Empty if tmux fails."""
        with contextlib.suppress(TmuxError):
            lines = [line for line in self.text().splitlines() if line.strip()]
            return "\n".join(lines[-_MAX_LAST_LINES:])
        return ""

    def facts(self, *names: str) -> list[str]:
        """The values of these tmux format variables for the pane."""
        for pane_id, *values in table(self.server, ("list-panes", "-t", self.id), "pane_id", *names):
            if pane_id == self.id:
                return values
        raise TmuxError("its pane is gone")

    def paste(self, text: str, *, bracketed: bool = True) -> None:
        """Unlike `send-keys`, this reaches the one program whatever the pane's mode or synchronisation."""
        buffer = f"sayso-{secrets.token_hex(4)}"
        load = ("load-buffer", "-b", buffer, "-")
        paste = ("paste-buffer", "-dp" if bracketed else "-d", "-b", buffer, "-t", self.id)
        try:
            run(self.server, *load, ";", *paste, stdin=text)
        except TmuxError:
            with contextlib.suppress(TmuxError):
                run(self.server, "delete-buffer", "-b", buffer)
            raise


def _server_sockets(pid: int) -> set[str]:
    """The sockets of the nearest tmux server among the process's ancestors."""
    for process in processes.lineage(pid):
        if processes.name(process.pid).startswith("tmux"):
            return processes.unix_sockets(process.pid)
    return set()


def pane_of(pid: int) -> Pane | None:
    """The pane whose terminal the process runs on. Raises TmuxError if its server cannot be asked now."""
    terminal = processes.terminal(pid)
    if not terminal:
        return None
    for server in _server_sockets(pid):
        for pane_id, is_dead, tty in all_panes(server, "pane_id", "pane_dead", "pane_tty"):
            # A pane that stays after its program has ended still names its tty, which a new pane may have.
            if tty == terminal and is_dead != "1":
                return Pane(server, pane_id)
    return None
