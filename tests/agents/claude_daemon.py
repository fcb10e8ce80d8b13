"""Drives Claude Code's daemon: background sessions, the agents view and `claude attach`."""

import contextlib
import os
import re
import shutil
import subprocess
from pathlib import Path

import psutil

from sayso.system import jsonl, processes
from tests.agents.driver import BIN
from tests.support.waiting import until

AGENTS_VIEW = "describe a task for a new session"


class Daemon:
    """The daemon of one scratch home. It leaves tmux's process tree, so it has to be stopped."""

    def __init__(self, claude):
        self._claude = claude

    def run(self, *args):
        claude = self._claude
        options = {"cwd": claude.project, "env": {**os.environ, **claude.env}, "stdin": subprocess.DEVNULL}
        done = subprocess.run([BIN / "claude", *args], capture_output=True, text=True, timeout=120, **options)
        return done.stdout + done.stderr

    def start_job(self, *steps, name="Errand"):
        """Run `claude --bg`, and return the job's id."""
        message = self._claude.model.script(steps)
        output = self.run("--bg", "--permission-mode", "manual", "--name", name, message)
        match = re.search(r"claude attach (\w+)", output)
        assert match, output
        return match[1]

    def open(self, *args):
        """Run `claude ARGS` in a new pane, and return its driver."""
        other = self._claude.another()
        other.pane = other.tmux.open([BIN / "claude", *args], cwd=other.project, env=self._claude.env)
        return other

    def heartbeats(self):
        files = (self._claude.config_dir / "sessions").glob("*.json")
        return [jsonl.read_object(file) or {} for file in files]

    def wait_for_spare(self):
        until(lambda: any(beat.get("spare") and beat.get("status") for beat in self.heartbeats()), 60)

    def close(self):
        """End the daemon and its workers, with the panes from which another could be started."""
        lock = jsonl.read_object(self._claude.config_dir / "daemon.lock") or {}
        doomed = []
        sockets = set()
        with contextlib.suppress(KeyError, psutil.NoSuchProcess):
            daemon = psutil.Process(lock["pid"])
            sockets = processes.unix_sockets(daemon.pid)
            daemon.suspend()  # so that it replaces no worker
            doomed = [daemon, *daemon.children(recursive=True)]
        self._claude.tmux.close()
        for process in doomed:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        # Its sockets are in a folder of their own under /tmp.
        for socket in map(Path, sockets):
            if socket.name == "control.sock":
                shutil.rmtree(socket.parent, ignore_errors=True)
