"""The screens, with simulated agents."""

import sys

import click

from sayso.cli import screens
from sayso.demo import staged


@click.command()
@click.pass_obj
def demo(wait: float | None) -> None:
    """Try Sayso with simulated agents, in a throwaway home."""
    with staged():
        code = screens.show(wait, caption="demo")
    sys.exit(code)
