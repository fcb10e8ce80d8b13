"""Where pushes go."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import click

from sayso.cli.common import json_option, print_json, print_table, require_person, say
from sayso.client import blocking
from sayso.core import durations
from sayso.protocol.wire import UserError

if TYPE_CHECKING:
    from sayso.alerts.push_targets import Target

JSON_VERSION = 1

_NONE = "There are no push targets. Add one with: sayso notify add URL"


@contextmanager
def _reporting() -> Iterator[None]:
    from sayso.alerts.senders.programs import Undelivered
    from sayso.storage.toml_file import TomlError

    try:
        yield
    except (TomlError, Undelivered) as error:
        raise UserError(str(error)) from None


def _delay(context: click.Context, parameter: click.Parameter, value: str) -> float:
    from sayso.config.value_types import parse_finite_duration

    try:
        return parse_finite_duration(value)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _named(name: str | None) -> list["Target"]:
    from sayso.alerts import push_targets

    with _reporting():
        targets = push_targets.load()
    if not targets:
        raise UserError(_NONE)
    if named := [target for target in targets if name in (None, target.id, target.url)]:
        return named
    raise UserError(f"there is no such target, only {', '.join(map(str, targets))}")


@click.group()
def notify() -> None:
    """Add, list, test and remove the targets of phone pushes."""


@notify.command()
@click.argument("url")
@click.option(
    "--after",
    metavar="TIME",
    default="30s",
    show_default=True,
    callback=_delay,
    help="Push only what still needs you after this long.",
)
@click.option("--details", is_flag=True, help="Send the command or the reply too. They can hold secrets.")
def add(url: str, after: float, details: bool) -> None:
    """Push to an Apprise URL, such as ntfys://ntfy.sh/TOPIC.

    With - for the URL, it is read from stdin and stays out of your shell's history.
    """
    from sayso.alerts import push_targets
    from sayso.alerts.senders import push

    require_person()
    with _reporting():
        push.require_apprise()
        from sayso.alerts.senders import apprise_process

        if url == "-":
            url = click.prompt("URL", hide_input=True) if sys.stdin.isatty() else sys.stdin.readline()
        service = apprise_process.service(url.strip()).service_name
        target = push_targets.add(url.strip(), after, details)
    when = f"after {durations.spell(after)}" if after else "at once"
    say(f"{target}: pushes go to {service} {when}. Try it with: sayso notify test {target.id}")


@notify.command("list")
@json_option
def list_targets(as_json: bool) -> None:
    """Show the targets, with their URLs masked."""
    from sayso.alerts import push_targets

    with _reporting():
        targets = push_targets.load()
    failures: dict[str, str] = {}
    with suppress(UserError):
        failures = blocking.call("status").get("alerts", {}).get("push_failures", {})
    if as_json:
        described = [
            {
                "id": t.id,
                "url": t.masked,
                "after": t.after,
                "details": t.details,
                "failure": failures.get(t.id),
            }
            for t in targets
        ]
        print_json({"version": JSON_VERSION, "targets": described})
    elif targets:
        rows = [
            (t.id, t.masked, durations.span(t.after), "yes" if t.details else "no", failures.get(t.id, "-"))
            for t in targets
        ]
        print_table([("ID", "URL", "AFTER", "DETAILS", "FAILURE"), *rows])
    else:
        say(_NONE)


@notify.command()
@click.argument("name", metavar="[ID]", required=False)
@click.option("--all", "every", is_flag=True, help="Remove every target.")
def remove(name: str | None, every: bool) -> None:
    """Remove a target, by its id or its URL. If there is only one, it needs no name."""
    from sayso.alerts import push_targets

    require_person()
    targets = _named(name)
    if name is None and len(targets) > 1 and not every:
        raise UserError(f"name one of {', '.join(map(str, targets))}, or give --all")
    for target in targets:
        with _reporting():
            push_targets.remove(target)
        say(f"Removed {target}.")


@notify.command()
@click.argument("name", metavar="[ID]", required=False)
def test(name: str | None) -> None:
    """Send a test push to every target, or to one."""
    import anyio

    from sayso.alerts.alert_text import Message
    from sayso.alerts.senders import local, push
    from sayso.alerts.senders.programs import Undelivered

    targets, failed = _named(name), []
    message = Message("A test from Sayso", (f"Pushes from {local.name()} arrive here.",))

    async def send(target: "Target") -> None:
        try:
            await push.send(target, message)
            say(f"{target}: delivered")
        except Undelivered as error:
            failed.append(target)
            say(f"the push to {target} failed: {error}", error=True)

    async def send_all() -> None:
        async with anyio.create_task_group() as tasks:
            for target in targets:
                tasks.start_soon(send, target)

    anyio.run(send_all)
    sys.exit(bool(failed))
