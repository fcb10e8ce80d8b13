"""Rules that answer for you."""

import math
import os
import time
from dataclasses import asdict

import click

from sayso.agents import AGENTS
from sayso.cli.common import as_user_error, json_option, print_json, print_table, require_person, say
from sayso.core import durations
from sayso.policy.rules import Effect, Match, Rule
from sayso.storage import paths, rules_file

JSON_VERSION = 1


def _parse_expiry(context: click.Context, parameter: click.Parameter, value: str | None) -> float | None:
    if value is None:
        return None
    try:
        seconds = durations.parse(value)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None
    if seconds == 0:
        raise click.BadParameter("the rule would be over at once")
    return None if math.isinf(seconds) else time.time() + seconds


def _check_session(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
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
@click.option("--session", metavar="AGENT:ID", callback=_check_session, help="Only in this session.")
@click.option(
    "--for", "expires", metavar="TIME", callback=_parse_expiry, help="Only for this long, such as 1h."
)
def add(
    effect: Effect,
    pattern: str,
    exact: bool,
    tool: bool,
    path: bool,
    project: str | None,
    session: str | None,
    expires: float | None,
) -> None:
    """Allow or deny the shell commands that start with the words in PREFIX."""
    flags: dict[Match, bool] = {"command": exact, "tool": tool, "path": path}
    matches = [match for match, is_given in flags.items() if is_given]
    if len(matches) > 1:
        raise click.UsageError("give only one of --exact, --tool and --path")
    require_person()
    if path and pattern.strip():
        pattern = os.path.realpath(os.path.expanduser(pattern))
    rule = Rule(
        id="",
        effect=effect,
        match=matches[0] if matches else "prefix",
        pattern=pattern,
        project=os.path.realpath(project) if project else None,
        session=session,
        expires=expires,
    )
    with as_user_error(rules_file.RulesError):
        rule = rules_file.add(paths.rules_file(), rule, time.time())
    say(f"{rule.id}: {rule.describe()} {rules_file.scope(rule)}")


@rules.command("list")
@json_option
def list_rules(as_json: bool) -> None:
    """Show the rules in force."""
    now = time.time()
    with as_user_error(rules_file.RulesError):
        saved = rules_file.load(paths.rules_file())
    live = [rule for rule in saved if rule.expires is None or rule.expires > now]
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
    require_person()
    with as_user_error(rules_file.RulesError):
        say(f"Removed: {rules_file.remove(paths.rules_file(), rule_id).describe()}")
