"""Turning agents' hooks on and off. None of these commands prompts."""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sayso.cli import addons
from sayso.cli.common import json_option, print_json, print_table, read_snapshot, require_person, say
from sayso.core import durations
from sayso.protocol.wire import UserError
from sayso.storage.paths import tilde

if TYPE_CHECKING:
    from sayso.agents.base import Agent
    from sayso.core.modes import Mode
    from sayso.protocol.snapshot import Snapshot

JSON_VERSION = 1


def _select(names: tuple[str, ...], every: bool) -> "list[Agent]":
    from sayso.agents import AGENTS

    found = {name: every and agent.found() for name, agent in AGENTS.items()}
    return [AGENTS[name] for name in addons.choose(names, every, found, "there are no hooks")]


def _snapshot() -> "Snapshot":
    from sayso.protocol.snapshot import Snapshot

    try:
        return read_snapshot()[0]
    except UserError:  # a suspended hub must not stand in the way of the settings
        return Snapshot()


def _switch(wanted: "Sequence[tuple[Agent, Mode, Path | None]]", dry_run: bool) -> bool:
    """Returns whether all went well. One agent's bad file does not stop the others."""
    from sayso.setup import health, hook_setup

    if not dry_run:
        require_person()
    well = True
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
            well = False
            continue
        addons.show_effects(plan.title, plan.edits)
        if mode != "off" and (advice := health.check(agent, _snapshot()).advice):
            say(f"  {advice}")
    return well


@click.group()
def hooks() -> None:
    """Turn agents' hooks on and off."""


@hooks.command("list")
@json_option
def list_hooks(as_json: bool) -> None:
    """Show each agent: found, mode, file and health."""
    from sayso.agents import AGENTS
    from sayso.setup import health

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
def enable(names: tuple[str, ...], every: bool, dry_run: bool, mode: str | None) -> None:
    """Add Sayso's hooks to agents' settings."""
    from sayso.core.modes import Mode
    from sayso.protocol.snapshot import Snapshot
    from sayso.setup import health

    wanted = []
    for agent in _select(names, every):
        current = health.check(agent, Snapshot()).mode
        chosen = mode.lower() if mode else agent.default_mode if current is Mode.OFF else current
        if chosen not in (Mode.OFF, *agent.modes):
            raise click.UsageError(
                f"{agent.title} has no mode {mode!r}; choose from {', '.join(agent.modes)}"
            )
        wanted.append((agent, Mode(chosen), None))
    sys.exit(0 if _switch(wanted, dry_run) else 1)


@hooks.command()
@addons.selection
def disable(names: tuple[str, ...], every: bool, dry_run: bool) -> None:
    """Remove Sayso's hooks from agents' settings."""
    from sayso.core.modes import Mode

    sys.exit(0 if _switch([(agent, Mode.OFF, None) for agent in _select(names, every)], dry_run) else 1)


@click.command()
@addons.dry_run_option
def uninstall(dry_run: bool) -> None:
    """Remove Sayso from every agent's files, and delete its launcher."""
    from sayso.agents import AGENTS
    from sayso.core.modes import Mode
    from sayso.setup import hook_setup, launcher
    from sayso.setup.addons import places, plan_removal
    from sayso.storage import paths

    wanted = [(agent, Mode.OFF, path) for agent in AGENTS.values() for path in hook_setup.files_of(agent)]
    well = _switch(wanted, dry_run)
    if not addons.carry_out([partial(plan_removal, *place) for place in places()], dry_run) or not well:
        sys.exit(1)
    if not dry_run:
        launcher.remove()
        for leftover in filter(None, (agent.leftovers() for agent in AGENTS.values())):
            say(leftover)
        kept = f"{tilde(paths.config_dir())} and {tilde(paths.state_dir())}"
        say(f"Sayso is gone from the agents' files. Its own settings and backups stay in {kept}.")
