"""Only a test of a real agent gets a second try, and only with a reason."""

import subprocess
import sys
from pathlib import Path

import pytest

FAILS_ONCE = """
import pathlib, pytest

{marker}
def test_it():
    tried = pathlib.Path("tried")
    is_second_try = tried.exists()
    tried.touch()
    assert is_second_try
"""
WITH_A_REASON = '@pytest.mark.agent_fault(reason="it drops keys")'


@pytest.mark.parametrize(
    ("folder", "marker", "passes", "output"),
    [
        ("agents", WITH_A_REASON, True, "it drops keys"),
        ("agents", "", False, "1 failed"),
        ("agents", "@pytest.mark.agent_fault", False, "name the agent's fault"),
        ("agents", 'pytestmark = pytest.mark.agent_fault(reason="all")', False, "one by one"),
        ("e2e", WITH_A_REASON, False, "only a test in tests/agents"),
    ],
    ids=["marked", "unmarked", "no reason", "a whole module", "another suite"],
)
def test_who_gets_a_second_try(home, monkeypatch, folder, marker, passes, output):
    file = home / "tests" / folder / "test_it.py"
    file.parent.mkdir(parents=True)
    file.write_text(FAILS_ONCE.format(marker=marker))
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1] / "support"))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    command = [sys.executable, "-m", "pytest", "-p", "agent_faults", f"--rootdir={home}", file]
    done = subprocess.run(command, cwd=home, capture_output=True, text=True)
    assert (done.returncode == 0) == passes, done.stdout + done.stderr
    assert output in done.stdout
