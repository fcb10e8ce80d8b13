import os

import pytest

from sayso.policy.risk import Place


@pytest.fixture
def place(home):
    project = home / "shop"
    project.mkdir()
    return Place(
        cwd=str(project),
        project=str(project),
        home=str(home),
        protected=(str(home / ".config/sayso"), str(home / ".claude.json")),
        protected_names=(".claude", ".codex", ".mcp.json"),
        resolve=os.path.realpath,
    )
