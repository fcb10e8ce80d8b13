"""Turning agents' hooks on and off. None of these commands prompts."""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click

from sayso.agents import AGENTS
from sayso.agents.base import Agent
from sayso.cli import addons
from sayso.cli.common import json_option, print_json, print_table, read_board, require_person, say
from sayso.core import durations
from sayso.core.modes import Mode
from sayso.protocol.snapshot import Snapshot
from sayso.protocol.wire import UserError
from sayso.setup import health, hook_setup, launcher
from sayso.setup.addons import places, plan_removal
from sayso.storage import paths
from sayso.storage.paths import tilde

JSON_VERSION = 1


class _Switch(NamedTuple):
    agent: Agent
    mode: Mode
    file: Path | None = None  # where it is not the usual one


def _select(names: tuple[str, ...], all_agents: bool) -> list[Agent]:
    found = {name: all_agents and agent.found() for name, agent in AGENTS.items()}
    return [AGENTS[name] for name in addons.choose(names, all_agents, found, "there are no hooks")]


def _snapshot() -> Snapshot:
    try:
        return read_board().snapshot
    except UserError:  # a suspended hub must not stand in the way of the settings
        return Snapshot()


def _switch(wanted: Sequence[_Switch], dry_run: bool) -> bool:
    """Returns whether all went succeeded. One agent's bad file does not stop the others."""
    if not dry_run:
        require_person()
    succeeded = True
    for agent, mode, path in wanted:
        try:
            plan = hook_setup.plan(agent, mode, path)
            for warning in plan.edits.warnings:
                say(f"Note: {warning}")
            if dry_run:
                addons.show_diff(agent.title, plan.edits)
                continue
            hook_setup.apply(plan)
        except hook_setup.FAILURES as error:
            say(str(error), error=True)
            succeeded = False
            continue
        addons.show_effects(plan.title, plan.edits)
        if mode is not Mode.OFF and (advice := health.check(agent, _snapshot()).advice):
            say(f"  {advice}")
    return succeeded


@click.group()
def hooks() -> None:
    """Turn agents' hooks on and off."""


@hooks.command("list")
@json_option
def list_hooks(as_json: bool) -> None:
    """Show each agent: found, mode, file and health."""
    snapshot = _snapshot()
    states = [health.check(agent, snapshot) for agent in AGENTS.values()]
    if as_json:
        agents = [
            {
                "agent": state.agent.name,
                "name": state.agent.title,
                "found": state.found,
                "mode": state.mode,
                "file": str(state.file),
                "health": state.status,
                "advice": state.advice,
                "last_event": state.last_event,
                "tested_with": state.agent.tested_with or None,
            }
            for state in states
        ]
        print_json({"version": JSON_VERSION, "agents": agents})
        return
    rows = [
        (
            state.agent.name,
            "yes" if state.found else "no",
            state.mode,
            state.status,
            durations.ago(snapshot.wall - state.last_event) if state.last_event else "-",
            tilde(state.file),
        )
        for state in states
    ]
    print_table([("AGENT", "FOUND", "MODE", "HEALTH", "LAST EVENT", "FILE"), *rows])
    for state in states:
        if state.advice:
            say(f"\n{state.agent.label}: {state.advice}")


@hooks.command()
@addons.selection
@click.option("--mode", metavar="MODE", help="approve (the default), watch or gate.")
def enable(names: tuple[str, ...], all_agents: bool, dry_run: bool, mode: str | None) -> None:
    """Add Sayso's hooks to agents' settings."""
    wanted = [_Switch(agent, _mode_for(agent, mode)) for agent in _select(names, all_agents)]
    if not _switch(wanted, dry_run):
        sys.exit(1)


def _mode_for(agent: Agent, given: str | None) -> Mode:
    """With none given, an agent that is on keeps its mode."""
    if not given:
        current = health.check(agent, Snapshot()).mode
        return agent.default_mode if current is Mode.OFF else current
    if given.lower() not in (Mode.OFF, *agent.modes):
        raise click.UsageError(f"{agent.title} has no mode {given!r}; choose from {', '.join(agent.modes)}")
    return Mode(given.lower())


@hooks.command()
@addons.selection
def disable(names: tuple[str, ...], all_agents: bool, dry_run: bool) -> None:
    """Remove Sayso's hooks from agents' settings."""
    if not _switch([_Switch(agent, Mode.OFF) for agent in _select(names, all_agents)], dry_run):
        sys.exit(1)


@click.command()
@addons.dry_run_option
def uninstall(dry_run: bool) -> None:
    """Remove Sayso from every agent's files, and delete its launcher."""
    wanted = [
        _Switch(agent, Mode.OFF, file) for agent in AGENTS.values() for file in hook_setup.files_of(agent)
    ]
    hooks_removed = _switch(wanted, dry_run)
    addons_removed = addons.carry_out([partial(plan_removal, *place) for place in places()], dry_run)
    if not (hooks_removed and addons_removed):
        sys.exit(1)
    if not dry_run:
        launcher.remove()
        for leftover in filter(None, (agent.leftovers() for agent in AGENTS.values())):
            say(leftover)
        kept = f"{tilde(paths.config_dir())} and {tilde(paths.state_dir())}"
        say(f"Sayso is gone from the agents' files. Its own settings and backups stay in {kept}.")
