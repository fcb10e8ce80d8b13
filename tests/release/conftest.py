import contextlib
import tempfile
from pathlib import Path

import pytest

from tests.release import recorded_home
from tests.release.installs import OtherSayso, unpack_release


@pytest.fixture(scope="session")
def release():
    """The first release's code."""
    with tempfile.TemporaryDirectory(prefix="sayso-release-", dir="/tmp") as folder:
        yield unpack_release(Path(folder).resolve())


@pytest.fixture
def old(release, home):
    """The first release's `sayso` command."""
    with contextlib.closing(OtherSayso(release)) as driver:
        yield driver


@pytest.fixture
def old_home(home, fake):
    """The scratch home, filled with what the first release wrote. Its journal names a running process."""
    return recorded_home.RecordedHome(home, fake(hooks=False))
