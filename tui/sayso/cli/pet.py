"""The companion in a pane of its own."""

import sys

import click

from sayso.cli.common import print_table, say
from sayso.cli.screens import require_terminal
from sayso.protocol.wire import UserError


@click.command()
@click.argument("name", required=False)
@click.option("--list", "listing", is_flag=True, help="Show each companion's faces.")
def pet(name: str | None, listing: bool) -> None:
    """Show a small companion that says who needs you."""
    from sayso.config import companion_files, config_file
    from sayso.storage.toml_file import TomlError

    if listing:
        sys.exit(0 if _list() else 1)
    try:
        chosen = name or config_file.appearance().companion
        companion = companion_files.load("cat" if chosen == "off" else chosen)
    except TomlError as error:
        raise UserError(str(error)) from None
    require_terminal()
    import anyio

    from sayso.client.link import Link
    from sayso.ui import app
    from sayso.ui.model import Model
    from sayso.ui.pet import PetApp

    sys.exit(anyio.run(app.run, PetApp(Model(Link(), passing=True), companion)))


def _list() -> bool:
    from sayso.config import companion_files
    from sayso.core.states import State
    from sayso.storage.toml_file import TomlError

    rows, well = [["NAME", *(state.upper() for state in State)]], True
    for name in companion_files.files():
        try:
            companion = companion_files.load(name)
            rows.append([name, *map(companion.small, State)])
        except TomlError as error:
            say(str(error), error=True)
            well = False
    print_table(rows)
    return well
