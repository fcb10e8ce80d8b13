"""Checking the whole path from each agent to Sayso, and saying what to do where it is broken."""

import contextlib
import platform
import re
import shutil
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import click

from sayso import __version__
from sayso.cli.common import json_option, print_json, read_snapshot
from sayso.client import blocking
from sayso.core.text import visible
from sayso.protocol.wire import UserError
from sayso.storage import paths

if TYPE_CHECKING:
    from sayso.setup.health import Health

JSON_VERSION = 1
_SIGNS = {"ok": ("✓", "green"), "note": ("·", "yellow"), "problem": ("✗", "red")}


@dataclass(frozen=True, slots=True)
class Finding:
    subject: str
    level: str
    text: str
    advice: str = ""


def _version(*command: str) -> str:
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=15)
        if found := re.search(rb"\d+\.\d[\w.-]*\w|\d+\.\d", done.stdout + done.stderr):
            return found[0].decode()
    return ""


def _hub() -> Finding:
    where = paths.tilde(paths.socket())
    try:
        running = blocking.call("probes")["version"]
    except UserError as refusal:
        return Finding(
            "socket", "problem", str(refusal), "Start `sayso` or `sayso serve`, then run this again."
        )
    if running != __version__:
        return Finding("socket", "problem", f"Sayso {running} is listening on {where}", "Restart it.")
    return Finding("socket", "ok", f"listening on {where}")


def _files() -> Iterator[Finding]:
    from sayso.config import config_file
    from sayso.storage import rules_file

    reading = config_file.read()
    for problem in reading.problems:
        is_last = problem is reading.problems[-1]
        advice = config_file.describe_effect(reading) if is_last else ""
        yield Finding("config", "problem", config_file.describe(problem), advice)
    try:
        rules_file.load(paths.rules_file())
    except rules_file.RulesError as error:
        yield Finding("rules", "problem", str(error), "Fix that line.")


def _tmux() -> Iterator[Finding]:
    from sayso.tmux.server import TmuxError, own_server, run

    version, server = _version("tmux", "-V"), own_server()
    if not (version and server):
        text = f"{version}, but this is not inside it" if version else "not found"
        yield Finding("tmux", "note", text, "Going to a pane, the popup and the side pane need tmux.")
        return
    old = tuple(map(int, re.findall(r"\d+", version)[:2])) < (3, 2)
    yield Finding("tmux", "note" if old else "ok", version, "The popup needs 3.2." * old)
    with contextlib.suppress(TmuxError):
        if "sayso" not in run(server, "list-keys"):
            yield Finding(
                "tmux", "note", "no key is bound to Sayso", "Run `sayso tmux config >> ~/.tmux.conf`."
            )
        for option, useless, advice in (
            ("allow-passthrough", "off", "Desktop alerts through the terminal need it on."),
            ("bell-action", "none", "Sayso's bell will not be heard."),
        ):
            if run(server, "show-options", "-gqv", option) == useless:
                yield Finding("tmux", "note", f"{option} is {useless}", advice)


def _agent(state: "Health", running: bool) -> Finding:
    from sayso.setup import hook_probe
    from sayso.setup.health import INSTALLED

    agent = state.agent
    enable = f"Run `sayso hooks enable {agent.name}`"
    if state.mode == "off":
        return Finding(
            agent.name, "problem" if state.advice else "note", state.status, state.advice or f"{enable}."
        )
    version = _version(agent.command, "--version") if agent.command and shutil.which(agent.command) else ""
    tested = f"tested with {agent.tested_with}" if agent.tested_with else "from documentation"
    about = ", ".join(filter(None, (state.mode, version and f"version {version}", tested)))
    try:
        count = hook_probe.probe(agent, state.mode) if running else 0
    except (hook_probe.Unreached, UserError) as cause:
        advice = state.advice if state.status != INSTALLED else f"{enable}, which also repairs the launcher."
        return Finding(agent.name, "problem", f"{cause} ({about})", advice)
    reach = f"{count} hooks reach Sayso" if count > 1 else "it reaches Sayso" if count else "not tried"
    if state.status != INSTALLED:
        return Finding(agent.name, "problem", f"{state.status}; {reach} ({about})", state.advice)
    return Finding(agent.name, "ok" if count else "note", f"{reach} ({about})")


def _findings() -> Iterator[Finding]:
    from importlib import metadata

    from sayso.agents import AGENTS
    from sayso.protocol.snapshot import Snapshot
    from sayso.setup import addons, health

    versions = f"{__version__}, Python {platform.python_version()}, Textual {metadata.version('textual')}"
    yield Finding("sayso", "ok", versions)
    yield (hub := _hub())
    yield from _files()
    yield from _tmux()
    snapshot = read_snapshot()[0] if hub.level == "ok" else Snapshot()
    for host in snapshot.hosts:
        yield Finding(
            host.name,
            "ok" if host.up else "problem",
            "connected" if host.up else host.problem or "connecting",
        )
    for state in (health.check(agent, snapshot) for agent in AGENTS.values()):
        if state.status != "not found":
            yield _agent(state, hub.level == "ok")
    for addon in addons.ALL:
        if (added := addons.check(addon)).on:
            is_well = added.status == health.INSTALLED
            text = f"{addon.name}: {added.status}"
            yield Finding(
                addon.agent.name, "ok" if is_well else "problem", text, added.advice * (not is_well)
            )


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Try each installed hook, and check the socket and tmux. Exits 1 if there is a problem."""
    found, indent = [], " " * 14
    width = max(40, shutil.get_terminal_size().columns)
    for finding in _findings():
        found.append(finding)
        if not as_json:
            sign, colour = _SIGNS[finding.level]
            lines = [
                line
                for text in (finding.text, finding.advice)
                for line in textwrap.wrap(visible(text), width - len(indent))
            ]
            click.echo(f"{click.style(sign, colour)} {finding.subject:<11} " + f"\n{indent}".join(lines))
    if as_json:
        print_json({"version": JSON_VERSION, "findings": [asdict(finding) for finding in found]})
    sys.exit(any(finding.level == "problem" for finding in found))
