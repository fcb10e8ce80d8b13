"""Uses the first release as a person would, until it has written every kind of file."""

import contextlib
import json
import re
import subprocess

from tests.release import hub_socket, recorded_home
from tests.release.recorded_home import CONFIG, DATA, STATE
from tests.support.fake_agent import FakeAgent
from tests.support.waiting import until

_CENTURY = 100 * 365 * 86400
_YEAR_2100 = 4102444800

_USERS_HOOKS = {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}
_CLAUDE_SETTINGS = {
    "model": "opus",
    "statusLine": {"type": "command", "command": "echo 'my line'"},
    "hooks": _USERS_HOOKS,
}
# In many styles. The agents that are missing here have no file yet.
_USERS_FILES = {
    ".claude/settings.json": json.dumps(_CLAUDE_SETTINGS, indent=2) + "\n",
    ".claude.json": '{\n  "numStartups": 3,\n  "mcpServers": {}\n}',
    ".codex/hooks.json": json.dumps({"hooks": _USERS_HOOKS}, indent=4) + "\n",
    ".codex/config.toml": '# Mine.\nmodel = "a-model"\n\n[mcp_servers.mine]\ncommand = "mine"',
    ".qoder/settings.json": '{"theme":"café"}',
    ".qoder-cn/settings.json": '{\r\n\t"hooks": {}\r\n}\r\n',
    ".qoderwork/settings.json": "{ }\n",
    ".codebuddy/settings.json": '{\n  "hooks": {\n    "Stop": []\n  }\n}\n',
    ".qwen/settings.json": '{\n  // Mine.\n  "ui": {"theme": "GitHub"}\n}\n',
    ".config/devin/config.json": '{\n  "agent": {"model": "a-model"}\n}\n',
    ".zcode/cli/config.json": '{\n  "hooks": {\n    "timeoutMs": 5000\n  }\n}\n',
    ".gemini/settings.json": '{\n  /* Mine. */\n  "general": {"vimMode": true}\n}\n',
    ".gemini/antigravity-cli/settings.json": '{\n  "colorScheme": "dark"\n}\n',
    ".cursor/hooks.json": '{\n  "hooks": {\n    "stop": [{"command": "say done"}]\n  }\n}\n',
    ".cursor/mcp.json": '{"mcpServers": {"mine": {"command": "mine"}}}\n',
    ".dsh/cordis.patch.yml": "# Mine.\n- insert:\n    - id: mine\n      name: my-plugin\n",
}
_MODES = {
    "gate": ("claude", "codebuddy", "copilot", "pi"),
    "watch": ("qoder-cn", "workbuddy", "cursor", "gemini"),
    "approve": ("codex", "qoder", "qoderwork", "qwen", "devin", "zcode", "antigravity", "opencode", "dsh"),
}

# Every setting differs from its default.
_SETTINGS = {
    "wait": '"30m"  # I walk away a lot',
    "theme": '"light"',
    "gate": '"risky"',
    "log_commands": "true",
    "companion": '"crab"',
    "mcp_replies": "true",
    "mcp_messages": "true",
    "hosts": '["box.invalid", "me@lab.invalid"]',
    "permission": '["bell", "title", "tmux", "terminal", "command", "push"]',
    "input": '["desktop"]',
    "finished": "[]",
    "failed": '["command"]',
    "quota": '["title"]',
    "command": """'cat >> "$HOME/tmp/alerts"'""",
    "details": "true",
    "mute_for": '"2h"',
    "osc": '"777"',
}
_TABLES = """
# Only this one is worth a note when it finishes.
[alerts.qwen]
finished = ["command"]

[keys]
usage = "d"
deny = ["n", "ctrl+n"]
"""
_COMPANION = """\
version = 1
body = '''
 V     V
 (={face}=)
'''
line = 'V({face})V'

[faces]
failed = 'x.x'
waiting = 'O.O'
working = '>.<'
review = 'o.O'
thinking = '?.?'
done = '^.^'
idle = '-.-'
"""
_RULE_BY_HAND = """
# Keep out of my keys.
[[rule]]
id = "my-keys"
effect = "deny"
path = "~/.ssh"
expires = 2100-01-31T18:00:00Z
"""


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def _turn_everything_on(old, home):
    for name, text in _USERS_FILES.items():
        _write(home / name, text)
    old.run("hooks", "enable", "claude")  # so that one file has changed its mode
    for mode, agents in _MODES.items():
        old.run("hooks", "enable", *agents, "--mode", mode)
    old.run("mcp", "add", "claude", "codex", "cursor")
    old.run("quota", "enable", "claude", "antigravity")
    # What a view does when it starts.
    old.install.python("-c", "from sayso.setup import newcomers; newcomers.take()")


def _configure(old, home):
    _write(home / CONFIG / "companions/crab.toml", _COMPANION)
    config = home / CONFIG / "config.toml"
    text = config.read_text()
    for key, value in _SETTINGS.items():
        text, count = re.subn(rf"(?m)^{key} = .*", f"{key} = {value}", text)
        assert count == 1, key
    config.write_text(text + _TABLES)

    old.run("rules", "add", "allow", "git status")
    old.run("rules", "add", "allow", "npm test", "--project", home / "shop", "--for", "36500d")
    old.run("rules", "add", "allow", "--exact", "make lint && make test")
    old.run("rules", "add", "allow", "--tool", "WebSearch", "--session", "claude:shop-session")
    old.run("rules", "add", "deny", "--path", "/**/.env")
    old.run("rules", "add", "deny", "terraform destroy")
    rules = home / CONFIG / "rules.toml"
    rules.write_text(rules.read_text() + _RULE_BY_HAND)

    # No test lasts as long as these delays, so nothing is ever sent.
    old.run("notify", "add", "json://me:dummy-secret@127.0.0.1:9/first", "--after", "20m", "--details")
    old.run("notify", "add", "ntfy://127.0.0.1:9/dummy-topic", "--after", "1h")


def _work(old, home, agent):
    old.serve()
    hub_socket.call("mute", seconds=_CENTURY)
    agent.tell("SessionStart")
    agent.tell("UserPromptSubmit", permission_mode="acceptEdits")
    for command, answer in (("make", "allow"), ("git push --force", "deny"), ("make docs", "release")):
        hook = agent.ask(command)
        [request] = old.wait_requests(1)
        old.run(answer, request["id"])
        hook.output()
    agent.ask("terraform destroy").output()
    agent.tell("Stop", last_assistant_message="Done.")
    old.wait_session(state="done")

    limits = {
        "five_hour": {"used_percentage": 96, "resets_at": _YEAR_2100},
        "seven_day": {"used_percentage": 41.5, "resets_at": _YEAR_2100},
    }
    _run_hook(home, "claude", "StatusLine", {"session_id": agent.session_id, "rate_limits": limits})
    turn = {"conversation_id": "cursor-session", "generation_id": "1", "workspace_roots": [str(agent.cwd)]}
    tokens = {"input_tokens": 1200, "cache_read_tokens": 1000, "output_tokens": 34}
    _run_hook(home, "cursor", "stop", turn | tokens)
    until((home / STATE / "tokens.jsonl").exists)
    _run_hook(home, "cursor", "sessionEnd", turn)
    old.wait_session(state="done")
    until(lambda: "resets_at" in (home / STATE / "alerts.json").read_text())
    old.stop()


def _run_hook(home, agent, event, payload):
    command = ["/bin/sh", home / DATA / "hook", agent, event, "tell", "0"]
    subprocess.run(command, input=json.dumps(payload), text=True, check=True)


def _journal_with_placeholders(text):
    """A journal is about running processes and what they have just done, so only its order is kept."""
    times = sorted(set(re.findall(r'"at":([\d.]+)', text)), key=float)
    text = re.sub(r'"at":([\d.]+)', lambda found: f'"at":@NOW_PLUS_MS({times.index(found[1])})@', text)
    text = re.sub(r'"pid":\d+', '"pid":@PID@', text)
    return re.sub(r'"started":[\d.]+', '"started":@STARTED@', text)


def record(old, home):
    """The files that `old`, a driver, leaves in the home, and what it then prints about them."""
    recorded_home.block_ssh(home)
    with contextlib.closing(FakeAgent()) as agent:
        agent.session_id = "shop-session"
        _turn_everything_on(old, home)
        _configure(old, home)
        _work(old, home, agent)
        printed = {command: old.json(*command.split()) for command in recorded_home.LISTINGS}
    del printed["usage"]["days"]  # they depend on the time zone
    printed["status"]["sessions"][0]["pid"] = "@PID@"

    texts = recorded_home.read_files(home)
    texts[f"{STATE}/journal.jsonl"] = _journal_with_placeholders(texts[f"{STATE}/journal.jsonl"])
    files = {
        name: {"mode": f"{(home / name).stat().st_mode & 0o777:o}", "lines": text.splitlines(keepends=True)}
        for name, text in texts.items()
    }
    recording = json.dumps({"users_files": _USERS_FILES, "printed": printed, "files": files})
    for name in files:
        recording = recording.replace(recorded_home.path_hash(home / name), f"@HASH({name})@")
    values = recorded_home.machine_values(home)
    for placeholder in sorted(values, key=lambda placeholder: -len(values[placeholder])):
        recording = recording.replace(values[placeholder], placeholder)
    return json.loads(recording)
