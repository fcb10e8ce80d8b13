"""Fixtures that run the real agents, each against a scripted model."""

import os
from contextlib import closing

import pytest

from tests.agents.claude import Claude
from tests.agents.claude_model import ClaudeModel
from tests.agents.codex import Codex
from tests.agents.codex_model import CodexModel
from tests.agents.driver import BIN
from tests.support.fake_agent import enable
from tests.support.tmux import Tmux


@pytest.fixture
def tmux(home):
    # Both are required, so that a lookup on PATH can never fall through to the developer's own copy.
    for name in ("claude", "codex"):
        if not (BIN / name).exists():
            pytest.fail(f"{BIN / name} is missing; `make test-agents` installs it", pytrace=False)
    os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    with Tmux() as server:
        yield server


@pytest.fixture
def claude(tmux, home):
    with closing(ClaudeModel()) as model:
        yield Claude(tmux, model, home / "shop")


@pytest.fixture
def codex(tmux, home):
    with closing(CodexModel()) as model:
        driver = Codex(tmux, model, home / "shop")
        yield driver
        driver.stop_daemon()


@pytest.fixture
def running(sayso, tmux):
    """Sayso in a pane of its own, with the hooks of both agents on."""
    enable("claude")
    enable("codex")
    sayso.open(tmux)
    return sayso


@pytest.fixture(params=["claude", "codex"])
def agent(request):
    return request.getfixturevalue(request.param)
