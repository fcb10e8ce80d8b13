import contextlib

import pytest

from tests.support.fake_agent import enable
from tests.support.phone import wait_working
from tests.support.speaker import Speaker


@pytest.fixture
def speak(sayso):
    """Makes stand-ins that speak Claude Code's dialect, with their hooks installed and a hub running."""
    with contextlib.ExitStack() as stack:

        def make(name, *flags, mode=None):
            enable(name, mode)
            if sayso.hub is None:
                sayso.serve()
            return stack.enter_context(contextlib.closing(Speaker(name, *flags)))

        yield make


@pytest.fixture
def away(phone, sayso):
    """`sayso serve` with no view, and a phone channel that works."""
    phone.pair()
    sayso.serve(watched=False)
    wait_working()
    return phone
