"""Real agents run entries that were written on a machine with another home."""

import shutil
from pathlib import Path

from sayso.agents import AGENTS
from tests.agents.steps import Say, Shell
from tests.release.installs import environment
from tests.support.fake_agent import enable


def sync_from_another_home(name):
    other = Path.home() / "other"
    other.mkdir()
    with environment(HOME=other):
        enable(name)
        written = AGENTS[name].settings_file()
    AGENTS[name].settings_file().parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(written, AGENTS[name].settings_file())
    shutil.rmtree(other)


def test_a_request_comes_through_a_synced_entry(agent, sayso, request):
    name = request.node.callspec.params["agent"]
    sync_from_another_home(name)
    sayso.serve()
    agent.start().prompt(Shell("touch made"), Say("Done."))
    sayso.run("allow", sayso.wait_requests(1, 60)[0]["id"])
    agent.wait_for_file("made")
    assert sayso.wait_session()["hooked"]
