import tempfile
from pathlib import Path

import pytest

from tests.unit.rules.project import Project


@pytest.fixture
def temp():
    """Outside the scratch home, since nothing in a home counts as temporary."""
    with tempfile.TemporaryDirectory(prefix="rules-test-", dir="/tmp") as folder:
        yield Path(folder).resolve()


@pytest.fixture
def shop(home, temp):
    return Project(home / "shop", temp)
