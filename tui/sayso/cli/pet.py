"""The companion in a pane of its own."""

import sys

import click

from sayso.cli.common import as_user_error, print_table, say
from sayso.cli.screens import require_terminal
from sayso.config import companion_files, config_file
from sayso.core.states import State
from sayso.storage.toml_file import TomlError


@click.command()
@click.argument("name", required=False)
@click.option("--list", "listing", is_flag=True, help="Show each companion's faces.")
def pet(name: str | None, listing: bool) -> None:
    """Show a small companion that says who needs you."""
    if listing:
        sys.exit(0 if _print_faces() else 1)
    with as_user_error(TomlError):
        chosen = name or config_file.appearance().companion
        companion = companion_files.load("cat" if chosen == "off" else chosen)
    require_terminal()
    # Imported late, so that `sayso --help` does not load Textual.
    import anyio

    from sayso.hub import embedded
    from sayso.ui import app
    from sayso.ui.model import Model
    from sayso.ui.pet import PetApp

    sys.exit(anyio.run(app.run, PetApp(Model(embedded.link(), is_secondary=True), companion)))


def _print_faces() -> bool:
    """Returns whether every companion could be read."""
    rows = [["NAME", *(state.upper() for state in State)]]
    succeeded = True
    for name in companion_files.files():
        try:
            companion = companion_files.load(name)
            rows.append([name, *map(companion.small, State)])
        except TomlError as error:
            say(str(error), error=True)
            succeeded = False
    print_table(rows)
    return succeeded
