"""An agent's own settings that keep every hook from running."""

import contextlib
import json
import sys

import pytest

from sayso.agents import AGENTS
from sayso.agents.codex import disabled_hooks as codex_settings
from sayso.agents.kit import settings_layers
from tests.support.fake_agent import FakeAgent, enable
from tests.support.waiting import until

OFF = '{"disableAllHooks": true}'
ON = '{"disableAllHooks": false}'
TRUSTED = {"../.codex/config.toml": '[projects."PROJECT"]\ntrust_level = "trusted"\n'}
NO_FEATURE = "[features]\nhooks = false\n"


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text.replace("PROJECT", str(folder)))


@pytest.mark.parametrize("inside", ["", "src/deep"])
def test_doctor_names_the_projects_file(sayso, home, monkeypatch, inside):
    enable("claude")
    put(home / "shop", {".claude/settings.json": OFF, "src/deep/a": ""})
    sayso.serve()
    monkeypatch.chdir(home / "shop" / inside)
    findings = json.loads(sayso.run("doctor", "--json", ok=False).stdout)["findings"]
    [problem] = [finding for finding in findings if finding["level"] == "problem"]
    assert '"disableAllHooks" in ~/shop/.claude/settings.json' in problem["advice"]
    monkeypatch.chdir(home)
    assert sayso.health("claude")["health"] == "installed"


def test_a_project_that_turns_hooks_on_again_is_healthy(sayso, home, monkeypatch):
    put(home, {".claude/settings.json": OFF, "code/shop/.claude/settings.local.json": ON})
    enable("claude")
    monkeypatch.chdir(home / "code")
    assert sayso.health("claude")["health"] == "hooks disabled"
    monkeypatch.chdir(home / "code/shop")
    assert sayso.health("claude")["health"] == "installed"


def test_the_board_says_so_for_a_session_there(sayso, fake, tmux, home):
    put(home / "shop", {".claude/settings.local.json": OFF})
    fake().beat("idle")
    fake(project="fine").beat("idle")
    problems = {row["project"]: row["hooks_problem"] for row in sayso.json("status")["sessions"]}
    assert problems["fine"] is None
    assert "settings.local.json" in problems["shop"]
    pane = sayso.open(tmux, size=(160, 30))
    pane.wait_for('shop: "disableAllHooks" in ~/shop/.claude/settings.local.json')
    assert pane.text().count("no hooks") == 1
    put(home / "shop", {".claude/settings.local.json": ON})
    until(lambda: "disableAllHooks" not in pane.text(), 30, pane.text)


def test_an_option_of_the_session_is_named_once_hooks_are_on(sayso):
    argv = (sys.executable, "-c", "input()", "--bare")
    with contextlib.closing(FakeAgent(argv=argv)) as agent:
        agent.beat("idle")
        assert "--bare" not in sayso.run("status").stdout
        enable("claude")
        assert "started with --bare" in sayso.run("status").stdout


@pytest.mark.parametrize(
    ("name", "files", "named"),
    [
        ("claude", {"../etc/managed-settings.json": '{"allowManagedHooksOnly": true}'}, "administrator"),
        ("claude", {"../etc/managed-settings.d/a.json": OFF, ".claude/settings.local.json": ON}, "a.json"),
        ("claude", {"../etc/managed-settings.d/a.json": ON, "../etc/managed-settings.json": OFF}, None),
        ("claude", {"../etc/managed-settings.json": ON, ".claude/settings.json": OFF}, None),
        ("claude", {".claude/settings.json": '{"allowManagedHooksOnly": true}'}, None),
        ("claude", {".claude/settings.json/a": "", ".claude/settings.local.json": "[" * 5000}, None),
        ("codex", {".codex/config.toml": NO_FEATURE, **TRUSTED}, "~/shop/.codex/config.toml"),
        ("codex", {".codex/config.toml": NO_FEATURE}, None),
        ("codex", {"../etc/requirements.toml": "allow_managed_hooks_only = true"}, "administrator"),
        ("qwen", {".qwen/settings.json": OFF}, "~/shop/.qwen/settings.json"),
        ("qwen", {".qwen/settings.json": ON, "../.qwen/settings.json": OFF}, None),
        ("gemini", {".gemini/settings.json": '{"hooksConfig": {"enabled": false}}'}, "hooksConfig.enabled"),
        ("gemini", {".gemini/settings.json": '{"hooksConfig": {"disabled": ["sayso"]}}'}, "/hooks enable"),
        ("copilot", {".github/copilot/settings.json": OFF}, ".github/copilot/settings.json"),
        ("codebuddy", {".codebuddy/settings.json": OFF}, "~/shop/.codebuddy/settings.json"),
        ("qoder", {".qoder/settings.json": OFF, ".qoder/settings.local.json": ON}, None),
    ],
)
def test_which_file_decides(home, monkeypatch, name, files, named):
    monkeypatch.setattr(settings_layers, "system_folder", lambda **_: home / "etc")
    monkeypatch.setattr(codex_settings, "_SYSTEM_FOLDER", home / "etc")
    (home / "shop").mkdir()
    put(home / "shop", files)
    concern = AGENTS[name].hooks_disabled(home / "shop")
    if named:
        assert named in concern.advice
    else:
        assert concern is None
