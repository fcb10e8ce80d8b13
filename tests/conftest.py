"""Every test runs in a scratch HOME with a clean environment."""

import contextlib
import shutil

import pytest
from hypothesis import settings

from tests.support.fake_agent import FakeAgent, enable
from tests.support.phone import SERVICES, Phone, service_named
from tests.support.sayso import Sayso
from tests.support.scratch import scratch_home
from tests.support.sshd import SSHD, FarMachine
from tests.support.tmux import Tmux
from tests.support.waiting import core_count

pytest_plugins = ["tests.support.agent_faults"]

# Tests spend about half of their time waiting.
_WORKERS_PER_CORE = 2
_MAX_WORKERS = 8

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=150)
settings.load_profile("seeded")

# Covers what test modules do on import.
_suite = contextlib.ExitStack()


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="count a skipped test as a failure")


def pytest_xdist_auto_num_workers():
    return min(_WORKERS_PER_CORE * core_count(), _MAX_WORKERS)


def pytest_configure():
    _suite.enter_context(scratch_home())


def pytest_unconfigure():
    _suite.close()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", f"skipped under --no-skips: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def home():
    with scratch_home() as path:
        yield path


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def sayso(home):
    with contextlib.closing(Sayso()) as driver:
        yield driver


@pytest.fixture
def tmux(home):
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    with Tmux() as server:
        yield server


@pytest.fixture
def fake(home):
    """Makes stand-in agents, with their hooks installed unless told otherwise."""
    with contextlib.ExitStack() as stack:

        def make(name="claude", project="shop", *, hooks=True):
            if hooks:
                enable(name)
            return stack.enter_context(contextlib.closing(FakeAgent(name, project)))

        yield make


@pytest.fixture
def far(home):
    if not SSHD:
        pytest.skip("sshd is not installed")
    with contextlib.closing(FarMachine(home)) as machine:
        yield machine


@pytest.fixture(params=SERVICES)
def phone(request, home):
    """A phone on each service, not yet paired."""
    with service_named(request.param) as service:
        yield Phone(request.param, service)
