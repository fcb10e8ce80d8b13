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
from sayso.protocol.commands import GetProbes
from sayso.storage.site import site

_HOOK_TIMEOUT = 10.0
_ARRIVAL_TIMEOUT = 2.0
_POLL_INTERVAL = 0.05


class Unreached(Exception):
    """A hook failed or did not reach the hub. The message is for the user."""


def probe(agent: Agent, mode: Mode) -> int:
    """Returns how many hooks were tried, all of which reached the hub. Raises Unreached or UserError."""
    tokens = []
    if installed := agent.inspect(agent.settings_file(), mode, site()):
        tokens += [_try_command(command) for command in installed.commands]
    plugin = plugin_client(agent.name, mode, site())
    node = shutil.which("node")
    if plugin and node:
        tokens.append(_try_plugin(node, plugin))
    _wait_for_arrival(tokens)
    return len(tokens)


def _try_command(command: str) -> str:
    """Returns the token that the hub should receive."""
    token = secrets.token_hex(8)
    _run(["/bin/sh", "-c", command], stdin=_payload(token))
    return token


def _try_plugin(node: str, plugin: bytes) -> str:
    """Returns the token that the hub should receive."""
    token = secrets.token_hex(8)
    # The plugin keeps no process alive, so a timer has to.
    call = b"\nsayso.tell('probe', %s); setTimeout(() => {}, 500);" % _payload(token)
    _run([node, "--input-type=module"], stdin=plugin + call)
    return token


def _payload(token: str) -> bytes:
    return wire.PROBE + token.encode() + b'"}'


def _run(command: list[str], stdin: bytes) -> None:
    try:
        result = subprocess.run(
            command,
            input=stdin,
            capture_output=True,
            timeout=_HOOK_TIMEOUT,
            env={"HOME": str(Path.home()), "PATH": os.defpath},
        )
    except subprocess.TimeoutExpired:
        raise Unreached("a hook hangs") from None
    if result.returncode or result.stderr:
        _, _, last_line = result.stderr.decode(errors="replace").strip().rpartition("\n")
        raise Unreached(f"a hook exits with {result.returncode} {last_line}".strip())


def _wait_for_arrival(tokens: list[str]) -> None:
    deadline = time.monotonic() + _ARRIVAL_TIMEOUT
    while missing := set(tokens) - set(blocking.send(GetProbes()).heard):
        if time.monotonic() > deadline:
            raise Unreached(f"{len(missing)} of {len(tokens)} hooks do not reach Sayso")
        time.sleep(_POLL_INTERVAL)
