"""`sayso hooks` and `sayso uninstall` on real files."""

import json
import os

import pytest

from sayso.agents import AGENTS, entry
from sayso.agents.codex.trust import digest
from sayso.config import config_file
from sayso.fileedit.hook_entries import Placed, handlers
from sayso.storage import paths

THEIRS = (
    b'{\r\n\t"hooks": {\r\n\t\t"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]\r\n\t}\r\n}'
)


@pytest.fixture(params=["claude", "codex"])
def agent(request):
    return AGENTS[request.param]


def put(agent, content):
    agent.folder().mkdir(exist_ok=True)
    agent.settings_file().write_bytes(content)
    return agent.settings_file()


def trust_everything(file):
    lines = []
    for hook in handlers(file, file.read_bytes()):
        event = "".join(f"_{c.lower()}" if c.isupper() else c for c in hook.event)[1:]
        lines += [
            f'[hooks.state."{file}:{event}:{hook.group}:{hook.index}"]',
            f'trusted_hash = "{digest(hook)}"',
        ]
    (file.parent / "config.toml").write_text("\n".join(lines))


def test_enable_then_disable_gives_back_the_same_bytes(agent, sayso):
    file = put(agent, THEIRS)
    sayso.run("hooks", "enable", agent.name)
    enabled = file.read_bytes()
    assert json.loads(enabled)["hooks"]["Stop"][0]["hooks"][0]["command"] == "say done"
    sayso.run("hooks", "enable", agent.name, "--mode", "watch")
    sayso.run("hooks", "enable", agent.name)
    assert file.read_bytes() == enabled
    assert sayso.health(agent.name)["mode"] == "watch"
    sayso.run("hooks", "disable", agent.name)
    assert file.read_bytes() == THEIRS
    assert sayso.health(agent.name)["mode"] == "off"


def test_a_dry_run_shows_the_diff_and_writes_nothing(agent, sayso, home):
    before = set(home.rglob("*"))
    assert '+    "PermissionRequest": [' in sayso.run("hooks", "enable", agent.name, "--dry-run").stdout
    assert set(home.rglob("*")) == before


def test_the_folder_variable_is_honoured_and_uninstall_remembers_it(agent, sayso, home):
    os.environ[agent.folder_variable] = str(home / "elsewhere")
    sayso.run("hooks", "enable", agent.name)
    assert (home / "elsewhere" / agent.settings_name).exists()
    del os.environ[agent.folder_variable]
    sayso.run("uninstall")
    assert not (home / "elsewhere").exists()
    assert not agent.folder().exists()


@pytest.mark.parametrize(("content", "cause"), [(b'{"hooks": ', "line 1"), (b'{"hooks": []}', "hooks")])
def test_a_bad_file_is_named_and_left_alone_while_the_others_go_on(sayso, content, cause):
    file = put(AGENTS["claude"], content)
    errors = sayso.run("hooks", "enable", "claude", "codex", ok=False).stderr
    assert str(file) in errors
    assert cause in errors
    assert file.read_bytes() == content
    assert (sayso.health("claude")["health"], sayso.health("codex")["mode"]) == ("unreadable", "approve")


def test_all_takes_only_the_agents_that_are_found(sayso, home):
    os.environ["PATH"] = str(home)
    (home / ".codex").mkdir()
    sayso.run("hooks", "enable", "--all")
    assert (sayso.health("claude")["health"], sayso.health("codex")["health"]) == ("not found", "needs trust")


@pytest.mark.parametrize(
    ("version", "extra"),
    [("2.1.358", {"Interrupt", "StopFailure"}), ("2.1.220", {"StopFailure"}), ("unknown", set())],
)
def test_only_events_that_the_version_knows_are_registered(sayso, home, version, extra):
    (home / "tmp" / "bin" / "claude").write_text(f"#!/bin/sh\necho '{version} (Claude Code)'\n")
    sayso.run("hooks", "enable", "claude")
    events = set(json.loads(AGENTS["claude"].settings_file().read_text())["hooks"])
    assert events & {"Interrupt", "StopFailure"} == extra
    assert not events & {"PreToolUse", "PostToolUse"}


def test_the_entry_never_changes(home):
    assert entry.command(paths.launcher(), "codex", "PermissionRequest", asks=True) == (
        f'/bin/sh {home}/.local/share/sayso/hook codex PermissionRequest ask "$PPID" 2>/dev/null || true'
    )


def test_the_trust_hash_matches_one_that_codex_wrote():
    command = '/bin/sh /home/user/hook codex PermissionRequest "$PPID" 2>/dev/null || true'
    handler = {"type": "command", "command": command, "timeout": 86400, "statusMessage": "Waiting for Sayso…"}
    assert digest(Placed("PermissionRequest", 0, 0, None, handler)) == (
        "sha256:db0f75eb1ac305d9d11a05caefcef84b946e139249fa37923652c31fbbbcfb5d"
    )


def test_a_removal_that_would_untrust_the_users_hook_says_so_first(sayso):
    sayso.run("hooks", "enable", "codex")
    file = AGENTS["codex"].settings_file()
    settings = json.loads(file.read_text())
    settings["hooks"]["Stop"].append({"hooks": [{"type": "command", "command": "say done"}]})
    file.write_text(json.dumps(settings))
    trust_everything(file)
    trusted = (file.parent / "config.toml").read_bytes()
    assert sayso.health("codex")["health"] == "installed"
    assert "Your Stop hook (say done) moves up" in sayso.run("hooks", "disable", "codex", "--dry-run").stdout
    sayso.run("uninstall")
    assert (file.parent / "config.toml").read_bytes() == trusted


def test_a_file_that_the_agent_ignores_is_pointed_out(agent, sayso):
    put(agent, b"// mine\n{}")
    assert "ignores this file" in sayso.run("hooks", "enable", agent.name).stdout
    assert sayso.health(agent.name)["health"] == "file ignored"


def test_starting_never_puts_back_an_entry_that_the_user_removed(sayso):
    sayso.run("hooks", "enable", "claude")
    file = AGENTS["claude"].settings_file()
    settings = json.loads(file.read_text())
    del settings["hooks"]["Stop"]
    file.write_text(edited := json.dumps(settings))
    sayso.serve()
    assert file.read_text() == edited
    assert sayso.health("claude")["health"] == "incomplete"


def test_a_broken_config_stops_enabling_but_not_removal(sayso):
    sayso.run("hooks", "enable", "claude")
    paths.config_file().write_text("wait = ")
    assert "config.toml:1" in sayso.run("hooks", "enable", "codex", ok=False).stderr
    assert not AGENTS["codex"].settings_file().exists()
    sayso.run("hooks", "disable", "claude", ok=False)
    assert not AGENTS["claude"].settings_file().exists()
    assert paths.config_file().read_text() == "wait = "


@pytest.mark.parametrize("args", [(), ("vim",), ("claude", "--all"), ("claude", "--mode", "loud")])
def test_bad_arguments_are_explained(sayso, args):
    assert "Error:" in sayso.run("hooks", "enable", *args, ok=False).stderr


def test_disabling_turns_the_channel_off_even_if_the_hooks_are_gone(sayso):
    sayso.run("hooks", "enable", "codex")
    AGENTS["codex"].settings_file().unlink()
    sayso.run("hooks", "disable", "codex")
    assert config_file.load().agents == {"codex": "off"}
