"""The commands that keep running: the screens, the hub alone, and the demo."""

import sys
from importlib import import_module

import click

from sayso import __version__
from sayso.cli.screens import show
from sayso.protocol.wire import AlreadyRunning, UserError


def _parse_wait(context: click.Context, parameter: click.Parameter, value: str | None) -> float | None:
    if value is None:
        return None
    from sayso.config.config_file import parse_wait

    try:
        return parse_wait(value)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


_wait_option = click.option(
    "--wait", metavar="TIME", callback=_parse_wait, help="How long a request waits, such as 90s or 10m."
)


def _parse_hosts(
    context: click.Context, parameter: click.Parameter, value: tuple[str, ...]
) -> tuple[str, ...]:
    if not value:
        return ()
    from sayso.config.config_file import parse_host

    try:
        return tuple(map(parse_host, value))
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


_ssh_option = click.option(
    "--ssh",
    "hosts",
    metavar="HOST",
    multiple=True,
    callback=_parse_hosts,
    help="Show this host's agents too.",
)


# Each command, and the module that it is loaded from when it is called.
_COMMANDS = {
    **dict.fromkeys(("allow", "deny", "release"), "answers"),
    **dict.fromkeys(("hooks", "uninstall"), "hooks"),
    **dict.fromkeys(("serve", "demo", "bridge"), "run"),
    **dict.fromkeys(("tmux", "popup"), "tmux"),
    **{
        name: name
        for name in ("status", "rules", "log", "usage", "notify", "mcp", "quota", "pet", "doctor", "trace")
    },
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"sayso.cli.{_COMMANDS[cmd_name]}"), cmd_name)
        return command


@click.group(
    cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@_wait_option
@_ssh_option
@click.version_option(__version__)
@click.pass_context
def sayso(context: click.Context, wait: float | None, hosts: tuple[str, ...]) -> None:
    """See every coding agent, and answer its requests with one key."""
    context.obj = wait
    if context.invoked_subcommand is None:
        sys.exit(show(wait, hosts))


@click.command()
@_wait_option
@_ssh_option
@click.option("--linger", is_flag=True, help="Quit once no view has been attached for as long as the wait.")
@click.pass_obj
def serve(outer_wait: float | None, wait: float | None, hosts: tuple[str, ...], linger: bool) -> None:
    """Run the hub with no screen, in the foreground."""
    import signal

    import anyio

    from sayso.hub import server
    from sayso.hub.hub import Hub
    from sayso.storage import paths

    async def end_when_deserted(hub: Hub, scope: anyio.CancelScope) -> None:
        await server.until_deserted(hub)
        scope.cancel()

    async def until_signalled() -> None:
        with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGHUP, signal.SIGINT) as signals:
            async with server.running(wait or outer_wait, hosts, headless=True) as hub:
                click.echo(f"Listening on {paths.socket()}")
                async with anyio.create_task_group() as tasks:
                    if linger:
                        tasks.start_soon(end_when_deserted, hub, tasks.cancel_scope)
                    await anext(signals)
                    tasks.cancel_scope.cancel()

    try:
        anyio.run(until_signalled)
    except AlreadyRunning:
        raise UserError(f"Sayso is already running on {paths.socket()}") from None


@click.command()
@click.pass_obj
def demo(wait: float | None) -> None:
    """Try Sayso with simulated agents, in a throwaway home."""
    from sayso.demo import staged

    with staged():
        code = show(wait, caption="demo")
    sys.exit(code)


@click.command()
def bridge() -> None:
    """The far end of `sayso --ssh`, which runs it for you."""
    from sayso.hub.remote import bridge

    bridge.run()
