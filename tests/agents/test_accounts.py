"""Two accounts of the real agents, and the real Claude Code under settings that turn hooks off."""

import json
import os
import shutil
import subprocess

import pytest

from sayso.agents import AGENTS
from tests.agents.driver import BIN
from tests.agents.steps import Say, Shell
from tests.release.installs import environment
from tests.support.fake_agent import enable
from tests.support.waiting import until

_SHARED = ".claude/settings.json"
_LOCAL = ".claude/settings.local.json"
_USER = "../.claude/settings.json"
# By file, the value of disableAllHooks; then the folder to start in, and the options.
_CASES = [
    ({}, "", []),
    ({_SHARED: True}, "", []),
    ({_SHARED: True}, "sub", []),
    ({_LOCAL: True}, "sub", []),
    ({_LOCAL: False, f"sub/{_LOCAL}": True}, "sub", []),
    ({_SHARED: True, _LOCAL: False}, "", []),
    ({_USER: True, _SHARED: False}, "", []),
    ({_USER: True, _LOCAL: False}, "", []),
    ({_SHARED: True}, "", ["--settings", '{"disableAllHooks": false}']),
    ({}, "", ["--setting-sources=project"]),
    ({}, "", ["--safe-mode"]),
]


def test_two_claude_accounts(claude, sayso, home):
    work = claude.another("office")
    work.config_dir = home / "work"
    work.env["CLAUDE_CONFIG_DIR"] = str(work.config_dir)
    work.config_dir.mkdir()
    shutil.copy(home / ".claude.json", work.config_dir)
    enable("claude")
    with environment(CLAUDE_CONFIG_DIR=work.config_dir):
        enable("claude")
    for agent in (claude, work):
        agent.start()
        agent.prompt(Say("Done."))
        agent.wait_idle()

    sayso.serve()
    until(lambda: sorted(row["pid"] for row in sayso.sessions()) == sorted([claude.pid, work.pid]))
    first, second = sayso.json("usage")["projects"]
    assert first["total"] == second["total"] > 0

    work.prompt(Shell("touch work.txt"), Say("Done."))
    sayso.run("allow", sayso.wait_requests(1)[0]["id"])
    work.wait_for_file("work.txt")
    work.wait_idle()

    with environment(CLAUDE_CONFIG_DIR=work.config_dir):
        sayso.run("hooks", "disable", "claude")
    work.prompt(Shell("touch late.txt"))
    work.wait_for_dialog()
    claude.prompt(Shell("touch own.txt"))
    claude.wait_for_dialog()
    assert [request["summary"] for request in sayso.wait_requests(1)] == ["touch own.txt"]


def test_a_second_codex_account_gets_its_channel_while_the_hub_runs(codex, sayso, home):
    work = codex.another("office")
    work.config_dir = shutil.copytree(codex.config_dir, home / "work")
    work.env["CODEX_HOME"] = str(work.config_dir)
    enable("codex")
    sayso.serve()
    with environment(CODEX_HOME=work.config_dir):
        enable("codex")
    try:
        for agent in (codex, work):
            agent.start(daemon=True).prompt(Say("Hello."))
            agent.wait_idle()
        for agent in (codex, work):
            agent.prompt(Shell(f"touch {agent.project.name}"), Say("Made."))
            agent.wait_for_dialog()
        # Through the hook, a request would be held for only 25 s.
        waits = [request["deadline"] - request["opened"] for request in sayso.wait_requests(2)]
        assert waits == pytest.approx([600, 600])
        with environment(CODEX_HOME=work.config_dir):
            sayso.run("hooks", "disable", "codex")
        [request] = sayso.wait_requests(1)
        sayso.run("allow", request["id"])
        codex.wait_for_file("shop")
    finally:
        work.stop_daemon()


def test_sayso_and_claude_agree_on_where_hooks_run(claude, home):
    mark = home / "ran"
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {mark}"}]}]}
    disagreements = []
    for number, (values, inside, options) in enumerate(_CASES):
        project = home / f"project{number}"
        subprocess.run(["git", "init", "-q", project], check=True)
        (project / "sub").mkdir()
        claude.another(project.name)  # trusts the folder
        settings = {name: {"disableAllHooks": value} for name, value in values.items()}
        settings[_USER] = settings.get(_USER, {}) | {"hooks": hooks}
        for name, content in settings.items():
            (project / name).parent.mkdir(exist_ok=True)
            (project / name).write_text(json.dumps(content))
        mark.unlink(missing_ok=True)
        subprocess.run(
            [BIN / "claude", *options, "--init-only"],
            cwd=project / inside,
            env=os.environ | claude.env,
            stdin=subprocess.DEVNULL,
            check=True,
        )
        concern = AGENTS["claude"].hooks_disabled(project / inside, options)
        if mark.exists() == bool(concern):
            disagreements.append((values, inside, options, concern))
    assert not disagreements
