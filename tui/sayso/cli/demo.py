"""The screens, with simulated agents."""

import sys

import click

from sayso.cli import screens
from sayso.demo import staged


@click.command()
@click.pass_obj
def demo(wait: float | None) -> None:
    """Try Sayso with simulated agents, in a throwaway home."""
    screens.require_terminal()
    # Late, so that `sayso --help` does not load the screens.
    import anyio

    from sayso.hub import embedded
    from sayso.ui import app
    from sayso.ui.demo_app import DemoApp
    from sayso.ui.guide import LAST_WORDS
    from sayso.ui.model import Model

    with staged():
        code = anyio.run(app.run, DemoApp(Model(embedded.link(wait), caption="demo")))
    click.echo(LAST_WORDS)
    sys.exit(code)
