"""Running an agent's installed hooks with a test payload, to see whether they reach the hub."""

import os
import secrets
import shutil
import subprocess
import time
from pathlib import Path

from sayso.agents.base import Agent
from sayso.agents.kit.plugin_file import plugin_client
from sayso.client import blocking
from sayso.core.modes import Mode
from sayso.protocol import wire
from sayso.setup import launcher

_PATIENCE = 10.0
_ARRIVES_WITHIN = 2.0


class Unreached(Exception):
    """The message is for the user."""


def _run(command: list[str], stdin: bytes) -> None:
    try:
        done = subprocess.run(
            command,
            input=stdin,
            capture_output=True,
            timeout=_PATIENCE,
            env={"HOME": str(Path.home()), "PATH": os.defpath},
        )
    except subprocess.TimeoutExpired:
        raise Unreached("a hook hangs") from None
    if done.returncode or done.stderr:
        last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise Unreached(f"a hook exits with {done.returncode} {last}".strip())


def probe(agent: Agent, mode: Mode) -> int:
    """How many calls were tried, all of which reached the hub. Raises Unreached or UserError."""
    site, tokens = launcher.site(), []

    def payload() -> bytes:
        tokens.append(secrets.token_hex(8))
        return wire.PROBE + tokens[-1].encode() + b'"}'

    installed = agent.inspect(agent.settings_file(), mode, site)
    for command in installed.commands if installed else ():
        _run(["/bin/sh", "-c", command], payload())
    if (script := plugin_client(agent.name, mode, site)) and (node := shutil.which("node")):
        # The plugin keeps no process alive, so a timer has to.
        call = b"\nsayso.tell('probe', %s); setTimeout(() => {}, 500);" % payload()
        _run([node, "--input-type=module"], script + call)
    deadline = time.monotonic() + _ARRIVES_WITHIN
    while lost := set(tokens) - set(blocking.call("probes")["heard"]):
        if time.monotonic() > deadline:
            raise Unreached(f"{len(lost)} of {len(tokens)} hooks do not reach Sayso")
        time.sleep(0.05)
    return len(tokens)
