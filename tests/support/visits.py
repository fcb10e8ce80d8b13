"""Pressing `g` on a session that runs in another host's tmux."""

import contextlib

from sayso.client import blocking
from tests.support.tmux import Tmux
from tests.support.waiting import until


def link(name):
    return next((host for host in blocking.call("status")["hosts"] if host["name"] == name), {})


def wait_up(name):
    until(lambda: link(name).get("up"), 60, lambda: link(name))


def problem(name):
    return until(lambda: link(name).get("problem"), 60, lambda: link(name))


class Visit(contextlib.AbstractContextManager):
    """A board with a client, and a tmux on the host whose second window has an agent."""

    def __init__(self, host, tmux, board):
        with host.there():
            self.far_tmux = Tmux()
        self.far_tmux.open(["cat"])
        self.target = self.far_tmux.run("new-window", "-dPF", "#{pane_id}", "-t", "s0:", "cat")
        self.env = {"TMUX": f"{self.far_tmux.socket},1,0", "TMUX_PANE": self.target}
        self._tmux = tmux
        self._board = board
        self._client = tmux.attach(board)
        # As a user has it. Otherwise a window that fails would stay whatever Sayso does.
        tmux.run("set", "-g", "remain-on-exit", "off")

    def __exit__(self, *_):
        self.far_tmux.close()

    def screen(self):
        """What the client shows."""
        return self._tmux.run("capture-pane", "-pJ", "-t", self._pane())

    def go(self):
        self._client.type("g")

    def wait_arrived(self):
        shown = ("list-clients", "-F", "#{pane_id}")
        until(lambda: self.far_tmux.run(*shown) == self.target, 30, self.screen)

    def detach(self):
        self.far_tmux.run("detach-client", "-t", self.far_tmux.run("list-clients", "-F", "#{client_name}"))
        self._wait_back()
        until(lambda: self.far_tmux.run("list-sessions", "-F", "#S") == "s0")

    def read_failure(self):
        until(lambda: "Press Enter to close" in self.screen(), 30, self.screen)
        text = self.screen()
        self._client.type("\r")
        self._wait_back()
        return text

    def _pane(self):
        return self._tmux.run("list-clients", "-F", "#{pane_id}")

    def _wait_back(self):
        until(lambda: self._pane() == self._board.id, describe=self.screen)
