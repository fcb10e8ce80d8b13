"""The hub with no screen."""

import signal
from pathlib import Path

import anyio
import click

from sayso.cli.options import ssh_option, wait_option
from sayso.hub import server
from sayso.hub.hub import Hub
from sayso.protocol.wire import AlreadyRunning, UserError
from sayso.storage import paths, running_hubs
from sayso.system import hang_up


@click.command()
@wait_option
@ssh_option
@click.option(
    "--linger",
    is_flag=True,
    help="Quit once no view has been attached for as long as the wait, and no request is kept.",
)
@click.pass_obj
def serve(outer_wait: float | None, wait: float | None, hosts: tuple[str, ...], linger: bool) -> None:
    """Run the hub with no screen, in the foreground."""
    try:
        anyio.run(_serve, wait or outer_wait, hosts, linger)
    except AlreadyRunning:
        raise UserError(f"Sayso is already running on {_socket()}") from None


def _socket() -> Path:
    return running_hubs.own_socket() or paths.socket()


async def _serve(wait: float | None, hosts: tuple[str, ...], linger: bool) -> None:
    with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGHUP, signal.SIGINT) as signals:
        async with server.running(wait, hosts, headless=True) as hub:
            click.echo(f"Listening on {_socket()}")
            async with anyio.create_task_group() as tasks:
                if linger:
                    tasks.start_soon(_cancel_when_deserted, hub, tasks.cancel_scope)
                hang_up.note(await anext(signals))
                tasks.cancel_scope.cancel()


async def _cancel_when_deserted(hub: Hub, scope: anyio.CancelScope) -> None:
    await server.until_deserted(hub)
    scope.cancel()
