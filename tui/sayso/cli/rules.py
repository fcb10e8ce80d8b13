"""Rules that answer for you."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click

from sayso.cli.common import json_option, print_json, print_table, require_person, say
from sayso.core import durations
from sayso.protocol.wire import UserError
from sayso.storage import paths

JSON_VERSION = 1


@contextmanager
def _reporting() -> Iterator[None]:
    from sayso.storage.rules_file import RulesError

    try:
        yield
    except RulesError as error:
        raise UserError(str(error)) from None


def _expiry(context: click.Context, parameter: click.Parameter, value: str | None) -> float | None:
    try:
        seconds = None if value is None else durations.parse(value)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None
    if seconds == 0:
        raise click.BadParameter("the rule would be over at once")
    return None if seconds is None or seconds == float("inf") else time.time() + seconds


def _session(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    from sayso.agents import AGENTS

    agent, _, session_id = (value or "").partition(":")
    if value is not None and not (agent in AGENTS and session_id):
        raise click.BadParameter("write it as AGENT:ID, with both from `sayso status --json`")
    return value


@click.group()
def rules() -> None:
    """Add, list and remove the rules that answer for you."""


@rules.command()
@click.argument("effect", type=click.Choice(["allow", "deny"], case_sensitive=False))
@click.argument("pattern", metavar="PREFIX")
@click.option("--exact", is_flag=True, help="PREFIX is the whole command.")
@click.option("--tool", is_flag=True, help="PREFIX is the name of a tool.")
@click.option("--path", is_flag=True, help="PREFIX is a file, folder or glob, for file tools.")
@click.option(
    "--project", metavar="DIR", type=click.Path(exists=True, file_okay=False), help="Only in this folder."
)
@click.option("--session", metavar="AGENT:ID", callback=_session, help="Only in this session.")
@click.option("--for", "expires", metavar="TIME", callback=_expiry, help="Only for this long, such as 1h.")
def add(
    effect: str,
    pattern: str,
    exact: bool,
    tool: bool,
    path: bool,
    project: str | None,
    session: str | None,
    expires: float | None,
) -> None:
    """Allow or deny the shell commands that start with the words in PREFIX."""
    from typing import cast

    from sayso.policy.rules import Effect, Rule
    from sayso.storage import rules_file

    if exact + tool + path > 1:
        raise click.UsageError("give only one of --exact, --tool and --path")
    require_person()
    if path and pattern.strip():
        pattern = os.path.realpath(os.path.expanduser(pattern))
    rule = Rule(
        "",
        cast(Effect, effect),
        "command" if exact else "tool" if tool else "path" if path else "prefix",
        pattern,
        project and os.path.realpath(project),
        session,
        expires,
    )
    with _reporting():
        rule = rules_file.add(paths.rules_file(), rule, time.time())
    say(f"{rule.id}: {rule.describe()} {rules_file.scope(rule)}")


@rules.command("list")
@json_option
def list_rules(as_json: bool) -> None:
    """Show the rules in force."""
    from dataclasses import asdict

    from sayso.storage import rules_file

    now = time.time()
    with _reporting():
        live = [
            rule for rule in rules_file.load(paths.rules_file()) if rule.expires is None or rule.expires > now
        ]
    if as_json:
        print_json({"version": JSON_VERSION, "rules": [asdict(rule) for rule in live]})
    elif live:
        rows = [
            (
                rule.id,
                rule.describe(),
                rules_file.scope(rule),
                durations.span(rule.expires - now) if rule.expires else "-",
            )
            for rule in live
        ]
        print_table([("ID", "RULE", "WHERE", "ENDS IN"), *rows])
    else:
        say('There are no rules. Add one with: sayso rules add allow "git status"')


@rules.command()
@click.argument("rule_id", metavar="ID")
def remove(rule_id: str) -> None:
    """Revoke a rule."""
    from sayso.storage import rules_file

    require_person()
    with _reporting():
        say(f"Removed: {rules_file.remove(paths.rules_file(), rule_id).describe()}")
