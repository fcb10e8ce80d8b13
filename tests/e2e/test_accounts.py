"""Several accounts of one agent, each in a folder of its own."""

import contextlib
import json
import os
import shutil

import pytest

from sayso.agents import AGENTS
from sayso.client import blocking
from sayso.config import config_file
from sayso.storage import paths
from tests.release.installs import environment
from tests.support.fake_agent import FakeAgent, enable, reply
from tests.support.waiting import until

WITH_VARIABLE = [name for name, agent in AGENTS.items() if agent.folder_variable]


@pytest.fixture
def at_work(home):
    """A context in which commands and stand-ins use the second account."""
    return lambda: environment(CLAUDE_CONFIG_DIR=home / "work")


@pytest.fixture
def worker(home):
    with contextlib.closing(FakeAgent(project="office")) as agent:
        agent.env["CLAUDE_CONFIG_DIR"] = str(home / "work")
        yield agent


def spend(message_id, tokens):
    return reply(id=message_id, usage={"input_tokens": tokens, "output_tokens": 0})


def accounts(sayso, name="claude"):
    return {row["folder"]: (row["mode"], row["health"]) for row in sayso.health(name)["accounts"]}


def projects(sayso):
    return sorted(row["project"] for row in sayso.json("status")["sessions"])


def test_sessions_and_tokens_of_both_are_seen_with_and_without_a_hub(sayso, fake, worker, at_work):
    own = fake()
    own.beat("idle")
    own.write(spend("one", 100))
    with at_work():
        enable("claude")
        worker.beat("idle")
        worker.write(spend("two", 20))
    assert projects(sayso) == ["office", "shop"]
    sayso.serve()
    until(lambda: projects(sayso) == ["office", "shop"])
    assert sayso.json("usage")["total"]["total"] == 120
    with at_work():
        assert sayso.json("usage")["total"]["total"] == 120


def test_what_accounts_share_through_links_counts_once(sayso, fake, home, at_work):
    own = fake()
    own.beat("idle")
    own.write(spend("one", 100), reply(usage={"input_tokens": 7, "output_tokens": 0}))
    alone = sayso.json("usage")["total"]["total"]
    (home / "work").mkdir()
    for name in ("projects", "sessions", "settings.json"):
        (home / "work" / name).symlink_to(home / ".claude" / name)
    (home / "alias").symlink_to(home / ".claude")
    with at_work():
        enable("claude")
    with environment(CLAUDE_CONFIG_DIR=f"{home}/alias/"):
        enable("claude")
    assert (projects(sayso), sayso.json("usage")["total"]["total"]) == (["shop"], alone)
    assert len(accounts(sayso)) == 2

    assert "used by ~/work" in sayso.run("hooks", "disable", "claude").stdout
    sayso.run("hooks", "enable", "claude")
    assert set(accounts(sayso).values()) == {("approve", "installed")}


@pytest.mark.parametrize("value", ["{home}/work", "../work"])
def test_the_folder_of_a_hook_is_remembered(sayso, fake, worker, home, at_work, value):
    enable("claude")
    shutil.copytree(home / ".claude", home / "work")
    quiet = fake(project="quiet")
    with at_work():
        quiet.beat("idle")
    sayso.serve()
    worker.env["CLAUDE_CONFIG_DIR"] = value.format(home=home)
    worker.tell("SessionStart")
    until(lambda: len(sayso.sessions()) == 2, describe=sayso.sessions)
    sayso.stop()
    assert accounts(sayso)[str(home / "work")] == ("approve", "installed")


def test_turning_one_off_leaves_the_others_cards_and_mode(sayso, fake, worker, home, at_work):
    sayso.run("hooks", "enable", "claude", "--mode", "gate")
    own = fake(hooks=False)
    sayso.serve()
    with at_work():
        sayso.run("hooks", "enable", "claude")
    assert set(accounts(sayso).values()) == {("gate", "installed")}
    with at_work():
        said = sayso.run("hooks", "disable", "claude").stdout
    assert "stays on in ~/.claude. `CLAUDE_CONFIG_DIR='' sayso hooks disable claude`" in said
    assert config_file.load().agents == {"claude": "gate"}

    # The stand-in goes on calling the hook, as a session does that loaded it earlier.
    assert worker.ask("make late").output() is None
    own.ask("make")
    assert [request["summary"] for request in sayso.wait_requests(1)] == ["make"]

    with at_work():
        sayso.run("hooks", "enable", "claude")
    worker.ask("make again")
    sayso.wait_requests(2)


def test_a_new_mode_reaches_every_account_that_is_on(sayso, at_work):
    enable("claude")
    with at_work():
        assert "also applies to ~/.claude" in sayso.run("hooks", "enable", "claude", "--mode", "gate").stdout
    assert list(accounts(sayso).values()) == [("gate", "installed")] * 2


def test_each_agent_lists_and_removes_the_hooks_of_every_folder(sayso, home):
    elsewhere = {AGENTS[name].folder_variable: home / "other" / name for name in WITH_VARIABLE}
    sayso.run("hooks", "enable", *WITH_VARIABLE)
    with environment(**elsewhere):
        (home / "other/gemini/antigravity").mkdir(parents=True)
        sayso.run("hooks", "enable", *WITH_VARIABLE)
        sayso.run("hooks", "disable", *WITH_VARIABLE)
    for row in sayso.json("hooks", "list")["agents"]:
        if row["agent"] in WITH_VARIABLE:
            assert row["mode"] != "off", row
            assert row["health"] in ("installed", "needs trust"), row

    with environment(**elsewhere):
        sayso.run("hooks", "enable", *WITH_VARIABLE)
    rows = [row for row in sayso.json("hooks", "list")["agents"] if row["agent"] in WITH_VARIABLE]
    files = [account["file"] for row in rows for account in row["accounts"]]
    assert len(set(files)) == 2 * len(WITH_VARIABLE)
    sayso.run("hooks", "disable", "--all")
    assert not [file for file in files if os.path.exists(file)]
    assert set(config_file.load().agents.values()) == {"off"}


def test_doctor_checks_each_account_and_its_cure_names_the_folder(sayso, home, at_work):
    enable("claude")
    with at_work():
        enable("claude")
    file = home / "work/settings.json"
    settings = json.loads(file.read_text())
    del settings["hooks"]["Stop"]
    file.write_text(json.dumps(settings))
    sayso.serve()
    findings = json.loads(sayso.run("doctor", "--json", ok=False).stdout)["findings"]
    good, bad = [finding for finding in findings if finding["subject"] == "claude"]
    assert (good["level"], bad["level"]) == ("ok", "problem")
    assert bad["text"].startswith("~/work: incomplete")
    assert f"`CLAUDE_CONFIG_DIR={home}/work sayso hooks enable claude`" in bad["advice"]


def test_a_folder_that_the_first_release_recorded_is_an_account(sayso, worker, home, at_work):
    with at_work():
        worker.beat("idle")
    paths.state_dir().mkdir(parents=True)
    record = {"version": 1, "files.claude": [f"{home}/work/settings.json", "/gone/settings.json", "\0", 3]}
    (paths.state_dir() / "setup.json").write_text(json.dumps(record))
    assert projects(sayso) == ["office"]
    assert list(accounts(sayso)) == [f"{home}/.claude", f"{home}/work"]


def test_the_other_accounts_settings_are_protected(sayso, fake, home, at_work):
    with at_work():
        enable("claude")
    own = fake()
    sayso.serve()
    for count, folder in enumerate((".claude", "work"), start=1):
        own.ask(tool="Write", tool_input={"file_path": f"{home}/{folder}/settings.json", "content": "{}"})
        requests = sayso.wait_requests(count)
    assert [request["risks"][0]["label"] for request in requests] == ["agent-settings"] * 2


def test_all_removes_the_add_ons_of_every_account(sayso, home, at_work):
    with at_work():
        sayso.run("mcp", "add", "claude")
        sayso.run("quota", "enable", "claude")
    assert (home / "work/.claude.json").exists()
    sayso.run("mcp", "remove", "--all")
    sayso.run("quota", "disable", "--all")
    assert not [path for path in home.glob("work/**/*") if path.is_file()]


def test_all_turns_off_an_agent_that_is_not_found(sayso, home):
    os.environ["PATH"] = str(home)
    sayso.run("hooks", "enable", "antigravity", "codex")
    shutil.rmtree(home / ".codex")
    row = sayso.health("antigravity")
    assert (row["found"], row["mode"]) == (False, "approve")
    assert "not found" in " ".join(sayso.run("doctor", ok=False).stdout.split("antigravity")[1].split())
    sayso.run("hooks", "disable", "--all")
    assert not os.path.exists(row["file"])
    assert config_file.load().agents == {"antigravity": "off", "codex": "off"}


def test_doctor_runs_no_command_from_a_folder_that_only_a_hook_named(sayso, fake, worker, home):
    fake()
    sayso.serve()
    command = f"/bin/sh {paths.launcher()} claude Stop tell 0 ; touch {home}/ran"
    (home / "work").mkdir()
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}
    (home / "work/settings.json").write_text(json.dumps({"hooks": hooks}))
    worker.tell("SessionStart")
    until(lambda: len(accounts(sayso)) == 2)
    assert "not tried" in sayso.run("doctor", ok=False).stdout
    assert not (home / "ran").exists()


def test_an_account_that_is_off_says_so_when_its_hooks_come_back(sayso, fake, worker, home, at_work):
    fake()
    (home / "work").mkdir()
    with at_work():
        enable("claude")
        synced = (home / "work/settings.json").read_text()
        sayso.run("hooks", "disable", "claude")
    (home / "work/settings.json").write_text(synced)
    sayso.serve()
    assert worker.ask().output() is None
    until(lambda: "which is off" in str(blocking.call("status")["notices"]))
