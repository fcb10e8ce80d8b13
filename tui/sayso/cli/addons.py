"""What the commands that switch add-ons share."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

import click

from sayso.agents.kit.addons import Addon
from sayso.cli.common import print_table, require_person, say
from sayso.core.text import visible
from sayso.fileedit.files import Edits, ReadOnlyError, SettingsError, check_writable
from sayso.setup import addons, manual_edits
from sayso.setup.addons import AddonPlan
from sayso.setup.manual_edits import ManualEditNeeded
from sayso.storage.paths import tilde

dry_run_option = click.option("--dry-run", is_flag=True, help="Show the diff and write nothing.")


def selection(command: Callable[..., None]) -> Callable[..., None]:
    """The arguments that name agents, with --all and --dry-run."""
    names = click.argument("names", metavar="[AGENT]...", nargs=-1)
    all_agents = click.option("--all", "all_agents", is_flag=True, help="Every agent that is found.")
    return names(all_agents(dry_run_option(command)))


def show_diff(title: str, edits: Edits) -> None:
    diff = "".join(change.diff() for change in edits.changes)
    say(diff.replace("\r\n", "\n").rstrip("\n") or f"{title}: no change to its file")


def require_writable(edits: Edits) -> None:
    """For a dry run, which says what a real one would. Raises SettingsError."""
    refusals: list[ReadOnlyError] = []
    for change in edits.changes:
        with manual_edits.collecting(refusals):
            check_writable(change)
    if refusals:
        raise ManualEditNeeded(refusals, with_copies=False)


def show_failure(error: Exception) -> None:
    """Snippets go to stdout, apart from the instructions."""
    say(str(error), error=True)
    if isinstance(error, ManualEditNeeded):
        for text, snippet in error.instructions:
            click.echo(visible(text), err=True)
            if snippet:
                say(snippet.removesuffix("\n"))


def show_effects(title: str, edits: Edits) -> None:
    say(f"{title}. " + ", ".join(f"{tilde(change.path)} ({change.effect})" for change in edits.changes))


def choose(names: tuple[str, ...], all_agents: bool, known: Mapping[str, bool], missing: str) -> list[str]:
    """`known` says of each agent whether it is found."""
    if (names and all_agents) or not (names or all_agents):
        raise click.UsageError(f"name some agents ({', '.join(known)}), or give --all")
    for name in names:
        if name.lower() not in known:
            raise click.UsageError(f"{missing} for {name!r}; choose from {', '.join(known)}")
    if names:
        return list(dict.fromkeys(name.lower() for name in names))
    chosen = [name for name, is_found in known.items() if is_found]
    if not chosen:
        say("No agent was found on this machine.")
    return chosen


def carry_out(planners: Iterable[Callable[[], AddonPlan]], dry_run: bool) -> bool:
    """Returns whether all succeeded. One agent's bad file does not stop the others."""
    succeeded = True
    for planner in planners:
        try:
            plan = planner()
            if dry_run:
                require_writable(plan.edits)
                show_diff(plan.addon.agent.title, plan.edits)
                continue
            addons.apply(plan)
        except SettingsError as error:
            show_failure(error)
            succeeded = False
            continue
        show_effects(plan.title, plan.edits)
        if plan.on and (advice := addons.check(plan.addon).advice):
            say(f"  {advice}")
    return succeeded


def switch(
    known: Mapping[str, Addon], on: bool, names: tuple[str, ...], all_agents: bool, dry_run: bool
) -> None:
    found = {name: addon.agent.found() for name, addon in known.items()}
    if all_agents:
        # An add-on can be on where its agent is not found, or no longer.
        found = {name: found[name] or addons.check(addon).on for name, addon in known.items()}
    chosen = choose(names, all_agents, found, "Sayso cannot set this up")
    if not dry_run:
        require_person()
    planners: list[Callable[[], AddonPlan]] = [partial(addons.plan, known[name], on) for name in chosen]
    if all_agents and not on:
        for addon, part, path in addons.places(known.values()):
            if path != part.path():  # in another account
                planners.append(partial(addons.plan_removal, addon, part, path))
    if not carry_out(planners, dry_run):
        raise SystemExit(1)


def states(known: Mapping[str, Addon]) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    for name, addon in known.items():
        state = addons.check(addon)
        file = str(addon.parts[0].path())
        rows.append(
            {"agent": name, "on": state.on, "health": state.status, "advice": state.advice, "file": file}
        )
    return rows


def print_states(heading: str, rows: list[dict[str, object]]) -> None:
    cells = [(str(row["agent"]), str(row["health"]), tilde(str(row["file"]))) for row in rows]
    print_table([("AGENT", heading, "FILE"), *cells])
    for row in rows:
        if row["advice"]:
            say(f"\n{row['agent']}: {row['advice']}")
