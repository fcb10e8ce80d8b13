"""Answering a request by its id. Each exits 1 if that request is no longer open."""

import click

from sayso.client import blocking
from sayso.protocol.commands import Allow, Deny, Release

_request_id = click.argument("request_id", metavar="ID")


@click.command()
@_request_id
def allow(request_id: str) -> None:
    """Allow a request once."""
    blocking.send(Allow(id=request_id))
    click.echo(f"Allowed {request_id}")


@click.command()
@_request_id
@click.option("-m", "--message", "reason", metavar="REASON", default="", help="What the agent is told.")
def deny(request_id: str, reason: str) -> None:
    """Deny a request."""
    blocking.send(Deny(id=request_id, reason=reason))
    click.echo(f"Denied {request_id}")


@click.command()
@_request_id
def release(request_id: str) -> None:
    """Hand a request back to the agent's own prompt."""
    blocking.send(Release(id=request_id))
    click.echo(f"Handed back {request_id}")
