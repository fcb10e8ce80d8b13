"""Turning agents' hooks on and off. None of these commands prompts."""

import sys
from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import click

from sayso.agents import AGENTS
from sayso.agents.base import Agent
from sayso.cli import addons
from sayso.cli.common import json_option, print_json, print_table, read_board, require_person, say
from sayso.config import config_file
from sayso.core import durations
from sayso.core.modes import Mode
from sayso.protocol.snapshot import Snapshot
from sayso.protocol.wire import UserError
from sayso.setup import health, hook_setup, launcher
from sayso.setup.addons import places, plan_removal
from sayso.setup.health import Health
from sayso.storage import paths
from sayso.storage.accounts import Accounts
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
    """Returns whether all succeeded. One agent's bad file does not stop the others."""
    if not dry_run:
        require_person()
    succeeded = True
    for agent, mode, path in wanted:
        try:
            plan = hook_setup.plan(agent, mode, path)
            for warning in plan.edits.warnings:
                say(f"Note: {warning}")
            if dry_run:
                addons.require_writable(plan.edits)
                addons.show_diff(agent.title, plan.edits)
                continue
            hook_setup.apply(plan)
        except hook_setup.FAILURES as error:
            addons.show_failure(error)
            succeeded = False
            continue
        addons.show_effects(plan.title, plan.edits)
        if mode is not Mode.OFF and (advice := _check(agent, _snapshot()).advice):
            say(f"  {advice}")
    return succeeded


def _check(account: Agent, snapshot: Snapshot) -> Health:
    return health.check(account, snapshot, cwd=health.working_folder())


def _state_json(state: Health) -> dict[str, object]:
    return {
        "found": state.found,
        "mode": state.mode,
        "file": str(state.file),
        "health": state.status,
        "advice": state.advice,
    }


def _agent_json(states: Sequence[Health]) -> dict[str, object]:
    """The fields beside `accounts` are about the account that the environment selects."""
    state = states[0]
    return {
        "agent": state.agent.name,
        "name": state.agent.title,
        **_state_json(state),
        "last_event": state.last_event,
        "tested_with": state.agent.tested_with or None,
        "accounts": [{"folder": str(each.agent.folder()), **_state_json(each)} for each in states],
    }


@click.group()
def hooks() -> None:
    """Turn agents' hooks on and off."""


@hooks.command("list")
@json_option
def list_hooks(as_json: bool) -> None:
    """Show each agent: found, mode, file and health."""
    snapshot = _snapshot()
    known = Accounts()
    by_agent = [[_check(account, snapshot) for account in known.of(agent)] for agent in AGENTS.values()]
    if as_json:
        print_json({"version": JSON_VERSION, "agents": list(map(_agent_json, by_agent))})
        return
    states = list(chain.from_iterable(by_agent))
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
    for advice in dict.fromkeys(f"{state.agent.label}: {state.advice}" for state in states if state.advice):
        say(f"\n{advice}")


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
        return hook_setup.mode_to_keep(agent)
    if given.lower() not in (Mode.OFF, *agent.modes):
        raise click.UsageError(f"{agent.title} has no mode {given!r}; choose from {', '.join(agent.modes)}")
    return Mode(given.lower())


@hooks.command()
@addons.selection
def disable(names: tuple[str, ...], all_agents: bool, dry_run: bool) -> None:
    """Remove Sayso's hooks from agents' settings."""
    if all_agents and not names:
        succeeded = _switch(_everything_on(), dry_run)
    else:
        agents = _select(names, all_agents)
        succeeded = _switch([_Switch(agent, Mode.OFF) for agent in agents], dry_run)
        for other in chain.from_iterable(map(hook_setup.others_on, agents)):
            command = other.cli_command("hooks disable")
            say(f"{other.title} stays on in {tilde(other.folder())}. `{command}` turns that off.")
    if not succeeded:
        sys.exit(1)


def _everything_on() -> list[_Switch]:
    """Each agent that is found or has a mode, and each other file with hooks."""
    modes = config_file.read().config.agents
    wanted: list[_Switch] = []
    for agent in AGENTS.values():
        with_hooks = [
            (each, file) for each, file in hook_setup.places(agent) if hook_setup.has_hooks(each, file)
        ]
        switches = {file: _Switch(account, Mode.OFF, file) for account, file in with_hooks}
        if agent.found() or (not switches and modes.get(agent.name, Mode.OFF) is not Mode.OFF):
            switches.setdefault(agent.settings_file(), _Switch(agent, Mode.OFF))
        wanted += switches.values()
    if not wanted:
        say("No agent was found on this machine.")
    return wanted


@click.command()
@addons.dry_run_option
def uninstall(dry_run: bool) -> None:
    """Remove Sayso from every agent's files, and delete its launcher."""
    hook_places = chain.from_iterable(map(hook_setup.places, AGENTS.values()))
    wanted = [_Switch(account, Mode.OFF, file) for account, file in hook_places]
    hooks_removed = _switch(wanted, dry_run)
    addons_removed = addons.carry_out([partial(plan_removal, *place) for place in places()], dry_run)
    if not (hooks_removed and addons_removed):
        sys.exit(1)
    if not dry_run:
        launcher.remove()
        for leftover in filter(None, dict.fromkeys(account.leftovers() for account in Accounts().all())):
            say(leftover)
        kept = f"{tilde(paths.config_dir())} and {tilde(paths.state_dir())}"
        say(f"Sayso is gone from the agents' files. Its own settings and backups stay in {kept}.")
        for file in filter(Path.exists, (paths.phone_file(), paths.push_file())):
            say(f"{tilde(file)} may hold secrets. Delete it if you are done with Sayso.")
