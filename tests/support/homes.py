"""Other shells, homes and machines, for tests of where hooks go."""

import contextlib
import fcntl
import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

from sayso.agents import AGENTS
from sayso.client import blocking
from sayso.storage import paths
from tests.support.waiting import until

ALLOW = {"behavior": "allow"}
# Stands in for Pi's own part of its plugin.
_PLUGIN_HOST = """
process.stdin.resume();
const session = followSession("pi-session", () => ({ cwd: process.cwd() }), () => {});
const call = { id: "1", tool: "bash", input: { command: "git push --force" } };
await session.ask({ call, attended: true });
"""


def is_answered(agent, sayso):
    """Whether a request through the installed hook comes to this shell's hub, and its answer back."""
    hook = agent.ask()
    [request] = sayso.wait_requests(1)
    blocking.call("allow", id=request["id"])
    return hook.decision() == ALLOW


@contextlib.contextmanager
def asking_plugin():
    """Runs the client of Pi's installed plugin, which makes one request."""
    plugin = AGENTS["pi"].settings_file().read_text()
    script = Path(os.environ["TMPDIR"]) / "host.mjs"
    script.write_text(plugin[: plugin.index("// Pi asks about nothing")] + _PLUGIN_HOST)
    with subprocess.Popen(["node", script], stdin=subprocess.PIPE, cwd=Path.home()) as host:
        try:
            yield
        finally:
            host.kill()


@contextlib.contextmanager
def hub_on_another_machine():
    """What NFS shows of it: the lock is held, and the socket refuses."""
    path = paths.socket()
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    with path.with_suffix(".lock").open("w") as lock, socket.socket(socket.AF_UNIX) as refusing:
        fcntl.flock(lock, fcntl.LOCK_EX)
        refusing.bind(str(path))
        yield
        path.unlink()


@contextlib.contextmanager
def cleaning_machine_folders():
    """A hub that is killed leaves them under /tmp."""
    folders = [paths.local_socket().parent, paths.machine_dir(Path.home())]
    try:
        yield
    finally:
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)


def problems():
    return " ".join(blocking.call("status")["problems"])


def wait_problem(text):
    until(lambda: text in problems(), 30, problems)


def doctor(sayso, *, ok):
    """All that it says, as one text."""
    findings = json.loads(sayso.run("doctor", "--json", ok=ok).stdout)["findings"]
    return "\n".join(f"{each['subject']}: {each['text']} {each['advice']}" for each in findings)
