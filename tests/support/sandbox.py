"""A stand-in Claude Code that runs its hooks and commands as its own children, in a sandbox or not."""

import contextlib
import functools
import json
import os
import shutil
import subprocess
import sys

import psutil
import pytest

from tests.support.fake_agent import FakeAgent
from tests.support.waiting import until

_UNSHARE = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
# Each line of its input is a shell command, with the files for that command's input and output.
_RUN_EACH_LINE = """
import json, os, subprocess, sys
print(os.getpid(), flush=True)
for line in sys.stdin:
    command, variables, stem = json.loads(line)
    env = {**os.environ, "CLAUDE_PID": str(os.getpid()), **variables}
    script = f'trap "touch {stem}.done" EXIT; {command}'
    streams = {"stdin": open(f"{stem}.in"), "stdout": open(f"{stem}.out", "w"), "stderr": subprocess.STDOUT}
    subprocess.Popen(["/bin/sh", "-c", script], env=env, **streams)
"""


@functools.cache
def _working_prefix():
    for prefix in (_UNSHARE, [*_UNSHARE, "--map-current-user", "--keep-caps"]):
        if shutil.which("unshare") and subprocess.run([*prefix, "true"], capture_output=True).returncode == 0:
            return prefix
    return None


def unshare():
    """The words that run a command as pid 1 of a new pid namespace."""
    return _working_prefix() or pytest.skip("pid namespaces cannot be made here")


def with_pid(pid):
    """The words that give the next command this pid, inside a namespace."""
    return ["sh", "-c", f'echo {pid - 1} > /proc/sys/kernel/ns_last_pid; "$@"; true', "-"]


class Job:
    """One command that the agent runs."""

    def __init__(self, stem):
        self._stem = stem

    @property
    def waiting(self):
        return not self._stem.with_suffix(".done").exists()

    def text(self):
        until(lambda: not self.waiting, 30)
        return self._stem.with_suffix(".out").read_text()

    def output(self):
        return json.loads(self.text() or "null")

    def decision(self):
        output = self.output()
        return output and output["hookSpecificOutput"]["decision"]


class ParentAgent(FakeAgent):
    """`pid` is its pid as the test sees it, and `inner_pid` the one that it knows itself by."""

    def __init__(self, project="shop", prefix=()):
        super().__init__("claude", project)
        super().kill()
        argv = [*prefix, sys.executable, "-ISc", _RUN_EACH_LINE]
        self.process = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.inner_pid = int(self.process.stdout.readline())
        self.pid = [self.process, *psutil.Process(self.process.pid).children(recursive=True)][-1].pid
        self.env = {}
        self._job_count = 0

    def run(self, command, stdin=b""):
        self._job_count += 1
        stem = self.cwd / f"job-{self.pid}-{self._job_count}"
        stem.with_suffix(".in").write_bytes(stdin)
        print(json.dumps([command, self.env, str(stem)]), file=self.process.stdin, flush=True)
        return Job(stem)

    def raw(self, event, payload):
        return self.run(self.command(event), payload)

    def kill(self):
        agent = psutil.Process(self.pid)
        for process in [agent, *agent.children(recursive=True)]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(process.pid, 9)
        self.process.communicate()
