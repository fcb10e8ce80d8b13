"""The far end of an SSH link."""

import click

from sayso.hub.remote.bridge import run


@click.command()
def bridge() -> None:
    """The far end of `sayso --ssh`, which runs it for you."""
    run()
