"""The `sayso` command, and where each of its subcommands is found."""

import sys
from importlib import import_module

import click

from sayso import __version__
from sayso.cli import screens
from sayso.cli.options import ssh_option, wait_option
from sayso.core.text import visible
from sayso.storage import running_hubs

# Each command is the function of its name in this module of `cli/`, which is loaded when it is called.
_COMMAND_MODULES = {
    "allow": "answers",
    "bridge": "bridge",
    "demo": "demo",
    "deny": "answers",
    "doctor": "doctor",
    "hooks": "hooks",
    "hosts": "hosts",
    "log": "log",
    "mcp": "mcp",
    "new": "new",
    "notify": "notify",
    "pet": "pet",
    "phone": "phone",
    "popup": "tmux",
    "quota": "quota",
    "release": "answers",
    "resume": "resume",
    "rules": "rules",
    "serve": "serve",
    "status": "status",
    "tmux": "tmux",
    "trace": "trace",
    "uninstall": "hooks",
    "usage": "usage",
}
# Nobody reads what these print, and their environment is not the user's to choose.
_RUN_BY_PROGRAMS = ("bridge", "popup", "tmux")
_WITHOUT_NOTE = ("demo", "doctor", "mcp")


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_COMMAND_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMAND_MODULES:
            return None
        module = import_module(f"sayso.cli.{_COMMAND_MODULES[cmd_name]}")
        command: click.Command = getattr(module, cmd_name.replace("-", "_"))
        return command


@click.group(
    cls=_LazyGroup, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@wait_option
@ssh_option
@click.version_option(__version__)
@click.pass_context
def sayso(context: click.Context, wait: float | None, hosts: tuple[str, ...]) -> None:
    """See every coding agent, and answer its requests with one key."""
    context.obj = wait
    if context.invoked_subcommand is None:
        sys.exit(screens.show(wait, hosts))
    if context.invoked_subcommand in _RUN_BY_PROGRAMS:
        running_hubs.adopt_folders()
    elif context.invoked_subcommand not in _WITHOUT_NOTE and (hub := running_hubs.with_other_folders()):
        click.echo(visible(f"sayso: {running_hubs.describe(hub)}"), err=True)
