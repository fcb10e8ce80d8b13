"""Real agents that Sayso starts, against their scripted models."""

import os
import shlex

import psutil

from sayso.agents import AGENTS
from tests.agents.driver import BIN
from tests.support import git, startable
from tests.support.fake_agent import enable
from tests.support.tmux import Pane
from tests.support.waiting import until


class Fleet:
    """Sayso in a pane, and a repository that both agents trust, with their hooks on."""

    def __init__(self, sayso, claude, codex, *, size=(120, 40)):
        self.sayso = sayso
        self.tmux = claude.tmux
        self.repository = git.init(claude.project)
        # Sayso passes no options, and by default Claude Code would ask nobody. Given that mode in its
        # settings, it would open a dialog that offers the default.
        startable.install_script(f'exec {shlex.quote(str(BIN / "claude"))} --permission-mode manual "$@"')
        path = f"{startable.program('claude').parent}{os.pathsep}{os.environ['PATH']}"
        startable.program("codex").unlink()
        enable("claude")
        enable("codex")
        codex.start().exit()  # this answers its review of the new hooks
        # An agent gets the environment of whatever starts it.
        variables = claude.env | codex.env | {"PATH": path}
        os.environ.update(variables)
        self.board = sayso.open(self.tmux, size=size, env=variables)

    def start(self, driver, *steps, worktree="", text=None):
        """Press `o` on the board, and start the agent with a message that the model answers with `steps`.

        No card may be open, or come before the folder's step. Afterwards the driver's `pane` and `project`
        are the new agent's. Returns the message.
        """
        message = driver.model.script(steps, text)
        self.board.press("o")
        self.board.wait_for("Which agent?")
        self.board.press("Home")
        self.board.wait_for("▌Claude Code")
        self.sayso.choose(AGENTS[driver.name].title)
        answers = {
            "In which folder?": str(self.repository),
            "In a new worktree and branch?": worktree,
            "What should it do first?": message,
        }
        before = {pane.id for pane in self.tmux.panes()}
        for question, answer in answers.items():
            self.board.wait_for(question)
            self.board.type(answer)
            self.board.press("Enter")
        [pane] = until(
            lambda: [pane for pane in self.tmux.panes() if pane.id not in before], 30, self.board.text
        )
        until(lambda: driver.model.received(message), 90, pane.text)
        # The pane's own process is the shell that keeps an error on screen.
        [agent] = psutil.Process(pane.pid).children()
        driver.pane = Pane(self.tmux, pane.id, agent.pid)
        driver.project = self.worktree(worktree) if worktree else self.repository
        return message

    def worktree(self, name):
        return self.repository.with_name(f"{self.repository.name}-{name}")
