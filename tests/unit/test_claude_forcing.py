"""Which of Claude Code's requests its own settings may have forced."""

import json
import os
import plistlib
import subprocess
import sys

import pytest

from sayso.agents import AGENTS
from sayso.agents.base import HookCall
from sayso.agents.claude import settings
from sayso.agents.kit import settings_layers
from tests.support.asking import SUGGESTED
from tests.support.fake_agent import enable
from tests.support.git import add_worktree, init

ASKS_FOR_MAKE = {"permissions": {"ask": ["Bash(make:*)"]}}
HANDLER = {"type": "command", "command": "check"}
HOOKS = {"PreToolUse": [{"matcher": "Bash", "hooks": [HANDLER]}]}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


@pytest.fixture
def forced(home, monkeypatch):
    """Whether a request is forced, from a stand-in process that has these arguments."""
    monkeypatch.setattr(settings_layers, "system_folder", lambda **_: home / "etc")
    monkeypatch.setattr(settings, "_DEVICE_POLICIES", home / "policies")
    (home / "shop").mkdir()

    def check(command="make", *, arguments=(), env=None, folder="shop", tool_input=None, **fields):
        program = [sys.executable, "-ISc", "print(flush=True); open(0).read()", *arguments]
        with subprocess.Popen(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            variables = {"CLAUDE_PID": str(process.pid), "CLAUDE_PROJECT_DIR": str(home / folder)}
            hook = HookCall("claude", "PermissionRequest", True, 0, 1.0, variables | (env or {}))
            payload = {"session_id": "s", "cwd": str(home / folder), "tool_name": "Bash", **fields}
            payload["tool_input"] = {"command": command, **(tool_input or {})}
            report, ask = AGENTS["claude"].decode(hook, payload)
            return AGENTS["claude"].settle_forced(ask, report).forced

    return check


def test_a_line_without_suggestions_is_not_forced_by_that_alone(forced):
    enable("claude", mode=AGENTS["claude"].modes[-1])
    assert not forced("cd sub && git add b")


def test_any_other_call_without_suggestions_stays_forced(forced):
    assert forced(tool_name="WebSearch")
    assert not forced(tool_name="WebSearch", permission_suggestions=SUGGESTED)


@pytest.mark.parametrize(
    ("rule", "line"),
    [
        ("Bash", "make"),
        ("Bash(*)", "make"),
        ("*", "make"),
        ("Bash(git push)", "git push > log"),
        ("Bash(git push:*)", "git push"),
        ("Bash(git push *)", "git push"),
        ("Bash(git push*)", "git  'push' origin"),
        ("Bash(git * main)", "git merge --ff main"),
        ("Bash(* --force)", "make && tool --force"),
        ("Bash(npm run test:*)", "npm run test:unit"),
        ("Bash(git push:*)", "git -C web push"),
        ("Bash(git push:*)", "cd web\nCI=1 timeout 5 /usr/bin/git push 2>&1 | tail"),
        ("Bash(git push:*)", 'echo "$(git push)"'),
        ("Bash(git push:*)", "for n in a b; do git push $n; done"),
        ("Bash(git push:*)", "echo a | xargs git push"),
        ("Bash(git push:*)", "noglob git push"),
        ("Bash(git push:*)", "$TOOL push"),
        ("Bash(git push:*)", "true; " * 5000),
        ("Bash(STAGE=live make:*)", "ls && STAGE=live make ship"),
        ("Bash(make | tee *)", "make | tee log"),
        ('Bash(python3 -c "print\\(1\\)")', "python3 -c 'print(1)'"),
        ("Bash(ls [a]?)", "ls [a]?"),
        ("Read(./notes.txt)", "cat notes.txt"),
        ("Read(notes.txt)", "cd docs && wc -l < notes.txt"),
        ("Read(/private/**)", "grep -r word private"),
        ("Read(**/*.pem)", "tool --key=certs/a.pem"),
        ("Read(~/shop/docs)", "cat docs/a/b"),
        ("Read(//etc/**)", "cat /etc/hosts"),
        ("Read(kept.txt)", "cat kep*"),
        ("Read(kept.txt)", "cat link"),
        ("Read", "cat kept.txt"),
        ("Edit(src/**/*.py)", "echo a > src/b.py"),
        ("Edit(src/**)", "sed -i s/a/b/ src/b.py"),
        ("Edit", "touch new"),
    ],
    ids=lambda value: value[:40],
)
def test_an_ask_rule_that_may_match_forces_it(forced, home, rule, line):
    write(home / "shop/kept.txt", "")
    (home / "shop/link").symlink_to("kept.txt")
    write(home / "shop/.claude/settings.json", {"permissions": {"ask": [rule]}})
    assert forced(line)
    assert forced(line, permission_suggestions=SUGGESTED)


@pytest.mark.parametrize(
    ("rule", "line"),
    [
        ("Bash(git push:*)", "cd sub && git add push"),
        ("Bash(git push:*)", "git commit -m \"$(cat <<'EOF'\nFix it\nEOF\n)\""),
        ("Bash(git push)", "git push origin"),
        ("Bash(rm:*)", "rmdir a"),
        ("Bash(run_in_background:true)", "make"),
        ("WebFetch", "curl example.com"),
        ("mcp__shop__*", "make"),
        ("Read(./.env)", "cat .env.example"),
        ("Read(/private/**)", "cat docs/private/a"),
        ("Read", "git status"),
        ("Edit(src/**)", "pytest src/a.py"),
        ("Edit", "make 2>/dev/null"),
    ],
)
def test_one_that_cannot_match_does_not(forced, home, rule, line):
    write(home / "shop/.claude/settings.json", {"permissions": {"ask": [rule]}})
    assert not forced(line)


def test_a_rule_may_name_another_parameter_of_the_call(forced, home):
    write(home / ".claude/settings.json", {"permissions": {"ask": ["Bash(dangerouslyDisableSandbox:true)"]}})
    assert forced(tool_input={"dangerouslyDisableSandbox": True})
    assert not forced(tool_input={"dangerouslyDisableSandbox": False})


FILES = [
    "etc/managed-settings.json",
    "etc/managed-settings.d/10-team.json",
    ".claude/remote-settings.json",
    ".claude/settings.json",
    "shop/.claude/settings.json",
    "shop/.claude/settings.local.json",
]


@pytest.mark.parametrize("name", FILES)
def test_every_settings_file_counts(forced, home, name):
    write(home / name, ASKS_FOR_MAKE)
    assert forced("make")
    assert not forced("ls")


def test_so_does_a_device_policy(forced, home):
    (home / "policies").mkdir()
    (home / "policies/com.anthropic.claudecode.plist").write_bytes(plistlib.dumps(ASKS_FOR_MAKE))
    assert forced("make")
    assert not forced("ls")


def test_each_account_has_its_own_rules(forced, home):
    write(home / "work/settings.json", ASKS_FOR_MAKE)
    assert not forced()
    assert forced(env={"CLAUDE_CONFIG_DIR": str(home / "work")})
    assert forced(env={"CLAUDE_CONFIG_DIR": str(home / "work")}, agent_id="helper")
    assert forced(transcript_path=str(home / "work/projects/shop/s.jsonl"))


def test_a_repositorys_rules_count_in_its_subfolders_and_worktrees(forced, home):
    add_worktree(init(home / "shop"), home / "fix")
    write(home / "shop/.claude/settings.local.json", ASKS_FOR_MAKE)
    assert forced(folder="shop/web")
    assert forced(folder="fix/web")
    assert forced(cwd=str(home / "elsewhere"))
    assert not forced(folder="elsewhere")


def test_its_command_line_adds_and_removes_settings(forced, home):
    write(home / "shop/extra.json", ASKS_FOR_MAKE)
    for arguments in (["--settings", "extra.json"], [f"--settings={json.dumps(ASKS_FOR_MAKE)}"]):
        assert forced("make", arguments=arguments)
        assert not forced("ls", arguments=arguments)
    assert forced("ls", arguments=["--settings", "gone.json"])
    write(home / "shop/.claude/settings.json", ASKS_FOR_MAKE)
    assert not forced(arguments=["--setting-sources", "user,local"])


@pytest.mark.parametrize(
    "content",
    [
        "{",
        "[]",
        {"permissions": "ask"},
        {"permissions": {"ask": "Bash"}},
        {"permissions": {"ask": [1]}},
        {"permissions": {"ask": ["Bash(make"]}},
        {"policyHelper": {"path": "/opt/policy"}},
        None,
    ],
    ids=str,
)
def test_settings_that_cannot_be_read_leave_it_forced(forced, home, content):
    path = home / "shop/.claude/settings.json"
    path.parent.mkdir()
    if content is None:
        os.mkfifo(path)
    else:
        write(path, content)
    assert forced("make")
    assert forced("make && ls", permission_suggestions=SUGGESTED)
    assert not forced("make", permission_suggestions=SUGGESTED)


def test_so_does_a_session_that_files_do_not_describe(forced):
    assert forced(env={"CLAUDE_PID": "999999999"})
    assert forced(cwd="/a\0b")
    assert forced(arguments=["--permission-prompt-tool", "stdio"])
    assert not forced(arguments=["--permission-prompt-tool", "stdio"], permission_suggestions=SUGGESTED)


@pytest.mark.parametrize(
    ("group", "may_ask"),
    [
        ({}, True),
        ({"matcher": "*"}, True),
        ({"matcher": "Edit|Bash"}, True),
        ({"matcher": "^Ba.*"}, True),
        ({"matcher": "Edit|Write"}, False),
        ({"matcher": "mcp__.*"}, False),
        ({"hooks": [{**HANDLER, "async": True}]}, False),
    ],
    ids=str,
)
def test_another_hook_may_have_answered_ask(forced, home, group, may_ask):
    write(home / ".claude/settings.json", {"hooks": {"PreToolUse": [{"hooks": [HANDLER], **group}]}})
    assert forced() is may_ask
    assert not forced("make && ls", permission_suggestions=SUGGESTED)


@pytest.mark.parametrize(
    "files",
    [
        {"hooks/hooks.json": {"hooks": HOOKS}},
        {"hooks/hooks.json": {"modules": ["./hooks.js"]}},
        {".claude-plugin/plugin.json": {"hooks": HOOKS}},
        {".claude-plugin/plugin.json": {"hooks": ["./more.json"]}, "more.json": {"hooks": HOOKS}},
        {"skills/ship/SKILL.md": "---\nhooks:\n  PreToolUse: []\n---\n"},
    ],
    ids=["file", "code", "manifest", "named file", "skill"],
)
def test_so_may_a_plugins(forced, home, files):
    plugin = home / "guard"
    listing = {"plugins": {"guard@team": [{"installPath": str(plugin)}]}}
    write(home / ".claude/plugins/installed_plugins.json", listing)
    write(home / ".claude/settings.json", {"enabledPlugins": {"guard@team": True}})
    assert forced()  # its files are missing
    write(plugin / "hooks/hooks.json", {"hooks": {"Stop": [{"hooks": [HANDLER]}]}})
    assert not forced()
    for name, content in files.items():
        write(plugin / name, content)
    assert forced()
    write(home / ".claude/settings.json", {"enabledPlugins": {"guard@team": False}})
    assert not forced()
    assert forced(arguments=["--plugin-dir", str(plugin)])


@pytest.mark.parametrize("name", ["skills/ship/SKILL.md", "agents/team/reviewer.md", "commands/ship.md"])
def test_so_may_that_of_a_skill_or_a_subagent(forced, home, name):
    write(home / "shop/.claude" / name, "---\nname: ship\n---\nIt explains PreToolUse.")
    assert not forced()
    write(home / "shop/.claude" / name, "---\nhooks:\n  PreToolUse: []\n---\n")
    assert forced()
    assert forced(folder="other", arguments=["--add-dir", str(home / "none"), str(home / "shop")])
