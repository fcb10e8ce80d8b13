"""One settings file on two machines with different homes."""

import contextlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sayso.agents import AGENTS, entry
from sayso.agents.kit import mcp_clients
from sayso.agents.kit.status_lines import TAPS
from sayso.client import blocking
from sayso.core.modes import Mode
from sayso.setup import addons
from sayso.storage import paths
from tests.release.installs import environment, unpack_release, write_script
from tests.support import homes
from tests.support.fake_agent import FakeAgent, enable
from tests.support.sayso import Sayso
from tests.support.waiting import until

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")


@pytest.fixture
def laptop(home):
    """Makes the other machine's home the current one."""
    (home / "lap top's").mkdir()
    return lambda: environment(HOME=home / "lap top's")


@pytest.fixture
def first_release(home):
    program = unpack_release(home / "tmp/release").program
    return lambda *args: subprocess.run([program, *args], check=True, capture_output=True)


def sync(name, laptop):
    """Copy the agent's file from the laptop, and return its content."""
    with laptop():
        content = AGENTS[name].settings_file().read_bytes()
    AGENTS[name].settings_file().parent.mkdir(parents=True, exist_ok=True)
    AGENTS[name].settings_file().write_bytes(content)
    return content


def test_each_machines_agent_reaches_its_own_hub(fake, sayso, laptop, home):
    with contextlib.closing(Sayso()) as theirs:
        with laptop():
            enable("claude")
            theirs.serve()
        sync("claude", laptop)
        sayso.serve()
        agent = fake(hooks=False)
        agent.env["HOME"] = str(home)
        assert homes.is_answered(agent, sayso)
        with laptop(), contextlib.closing(FakeAgent()) as without_home:
            assert homes.is_answered(without_home, theirs)


def test_no_agents_file_is_rewritten_on_the_other_machine(sayso, laptop):
    names = [name for name in AGENTS if name != "dsh"]
    with laptop():
        for name in names:
            enable(name)
    for name in names:
        synced = sync(name, laptop)
        enable(name)
        assert AGENTS[name].settings_file().read_bytes() == synced
    health = {row["health"] for row in sayso.json("hooks", "list")["agents"] if row["agent"] in names}
    assert health == {"installed", "needs trust"}


@needs_node
def test_a_synced_plugin_reaches_this_machines_hub(sayso, laptop):
    with laptop():
        enable("pi", Mode.GATE)
    sync("pi", laptop)
    enable("pi", Mode.GATE)
    sayso.serve()
    with homes.asking_plugin():
        sayso.wait_requests(1)


def test_a_synced_tap_reports_here(sayso, laptop):
    with laptop():
        addons.apply(addons.plan(TAPS["claude"], on=True))
    synced = sync("claude", laptop)
    sayso.serve()
    assert addons.check(TAPS["claude"]).status == "installed"
    assert not addons.plan(TAPS["claude"], on=True).edits.changed
    limits = {"five_hour": {"used_percentage": 97, "resets_at": 4102444800}}
    payload = json.dumps({"session_id": "s", "rate_limits": limits})
    subprocess.run(json.loads(synced)["statusLine"]["command"], shell=True, input=payload, text=True)
    until(lambda: blocking.call("status")["quota"])


def test_a_synced_mcp_entry_runs_this_machines_install(laptop, home, monkeypatch):
    def install_in_home(says):
        folder = Path.home() / ".local/venv/bin"
        folder.mkdir(parents=True)
        write_script(folder / "sayso", f'echo {says} "$@"')
        monkeypatch.setattr(sys, "executable", str(folder / "python"))

    addon = mcp_clients.CLIENTS["cursor"]
    with laptop():
        install_in_home("laptop")
        addons.apply(addons.plan(addon, on=True))
        shutil.copytree(Path.home() / ".cursor", home / ".cursor")
    install_in_home("here")
    assert addons.check(addon).status == "installed"
    assert not addons.plan(addon, on=True).edits.changed
    server = json.loads((home / ".cursor/mcp.json").read_text())["mcpServers"]["sayso"]
    assert subprocess.check_output([server["command"], *server["args"]]) == b"here mcp\n"
    addons.apply(addons.plan(addon, on=False))
    assert "sayso" not in (home / ".cursor/mcp.json").read_text()


def test_the_first_releases_entries_from_another_home_are_reported_with_the_cure(
    fake, sayso, laptop, first_release, tmux
):
    with laptop():
        first_release("hooks", "enable", "claude", "pi")
    synced = sync("claude", laptop)
    sync("pi", laptop)
    pane = sayso.open(tmux, size=(240, 40))
    pane.wait_for("`sayso hooks enable claude` makes it work here")
    said = homes.doctor(sayso, ok=False)
    assert "lap top's/.local/share/sayso/hook, which belongs to another machine" in said
    assert "`sayso hooks enable pi`" in said
    assert AGENTS["claude"].settings_file().read_bytes() == synced

    enable("claude")
    enable("pi")
    pane.wait_gone("makes it work here")
    assert homes.is_answered(fake(hooks=False), sayso)


def test_the_first_releases_plugin_is_replaced_only_where_it_cannot_reach_the_hub(sayso, first_release):
    first_release("hooks", "enable", "pi")
    assert sayso.health("pi")["health"] == "installed"
    with homes.cleaning_machine_folders(), homes.hub_on_another_machine():
        sayso.serve()
        assert sayso.health("pi")["health"] == entry.ELSEWHERE
        enable("pi")
        assert sayso.health("pi")["health"] == "installed"


def test_a_synced_row_of_dsh_is_reported(sayso, laptop, home):
    with laptop():
        enable("dsh")
    sync("dsh", laptop)
    shutil.rmtree(home / "lap top's")
    health = sayso.health("dsh")
    assert health["health"] == entry.ELSEWHERE
    assert "lap top's/.local/share/sayso/sayso-dsh.mjs" in health["advice"]


def test_the_first_release_can_remove_todays_entries(first_release):
    # An older config, since a new one has settings that the release refuses.
    paths.config_dir().mkdir(parents=True, exist_ok=True)
    paths.config_file().write_text("version = 1\n")
    enable("claude")
    first_release("hooks", "disable", "claude")
    assert not AGENTS["claude"].settings_file().exists()


def test_a_copy_of_a_whole_home_does_not_lead_to_the_originals_hub(fake, sayso, laptop, home):
    with contextlib.closing(Sayso()) as theirs:
        with laptop():
            enable("claude")
            theirs.serve()
            data = paths.data_dir()
        shutil.copytree(data, paths.data_dir())
        sayso.serve()
        assert homes.is_answered(fake(), sayso)


def test_the_portable_entry_never_changes(home):
    enable("codex")
    [group] = json.loads(AGENTS["codex"].settings_file().read_text())["hooks"]["PermissionRequest"]
    assert group["hooks"][0]["command"] == (
        """/bin/sh -c 'for hook in "${HOME-}/.local/share/sayso/hook" "$0"; """
        """do [ -f "$hook" ] && . "$hook"; """
        f"""done' {home}/.local/share/sayso/hook codex PermissionRequest ask "$PPID" 2>/dev/null || true"""
    )
