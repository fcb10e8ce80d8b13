"""The MCP server, and adding it to agents."""

import sys

import click

from sayso.agents.kit import mcp_clients
from sayso.agents.kit.mcp_clients import CLIENTS
from sayso.cli import addons
from sayso.cli.common import json_option, print_json, say
from sayso.config import config_file
from sayso.hub import offline
from sayso.protocol.wire import UserError
from sayso.setup.addons import NO_SDK, has_sdk
from sayso.storage import running_hubs

JSON_VERSION = 1


def _require_sdk() -> None:
    if not has_sdk():
        raise UserError(NO_SDK)


@click.group(invoke_without_command=True)
@click.pass_context
def mcp(context: click.Context) -> None:
    """Let one agent see the others. With no command, serve MCP on stdin and stdout."""
    if context.invoked_subcommand:
        return
    _require_sdk()
    if sys.stdin.isatty():
        raise click.UsageError("an agent starts this server; `sayso mcp add AGENT` tells it to")
    try:
        from sayso.mcp import server  # it needs the optional extra
    except ImportError as error:
        raise UserError(
            f"the installed package mcp does not fit ({error}); Sayso needs version 2.4 or later"
        ) from None
    running_hubs.adopt_folders()
    server.create(offline.read_board).run()


@mcp.command()
@addons.selection
def add(names: tuple[str, ...], all_agents: bool, dry_run: bool) -> None:
    """Add the server and its skill to agents."""
    _require_sdk()
    addons.switch(CLIENTS, True, names, all_agents, dry_run)


@mcp.command()
@addons.selection
def remove(names: tuple[str, ...], all_agents: bool, dry_run: bool) -> None:
    """Remove the server and its skill from agents."""
    addons.switch(CLIENTS, False, names, all_agents, dry_run)


@mcp.command("list")
@json_option
def list_agents(as_json: bool) -> None:
    """Show which agents have the server, and what they may do."""
    settings = config_file.read().config
    rows = addons.states(CLIENTS)
    allowed = {"replies": settings.mcp_replies, "messages": settings.mcp_messages}
    if as_json:
        print_json({"version": JSON_VERSION, "agents": rows, **allowed})
        return
    addons.print_states("SERVER", rows)
    say("\n" + " ".join(f"{name.title()}: {'on' if on else 'off'}." for name, on in allowed.items()))


@mcp.command()
def snippet() -> None:
    """Print the entry to paste into another agent's MCP settings."""
    print_json(mcp_clients.snippet())
