"""The MCP server and the quota tap, in the real agents."""

import json
import time

from sayso.client import blocking
from sayso.config import config_file
from tests.agents.model import strings
from tests.agents.steps import Say, Tool
from tests.support.waiting import until


def told(agent, text):
    return any(text in string for request in agent.model.requests for string in strings(request))


def test_claude_sees_and_messages_another_claude(claude, sayso):
    other = claude.another("docs")
    sayso.run("hooks", "enable", "claude")
    sayso.run("mcp", "add", "claude")
    config_file.save("mcp_replies", True)
    config_file.save("mcp_messages", True)
    sayso.serve()
    other.start()
    other.prompt(Say("The docs are built."))
    other.wait_idle()
    claude.start("--allowedTools", "mcp__sayso")
    claude.command("/mcp")
    claude.pane.wait_for("5 tools", 60)
    claude.escape()
    until(lambda: claude.status == "idle")
    claude.model.script([Say("Publishing.")], "Now publish them.")
    claude.prompt(
        Tool("mcp__sayso__list_sessions"),
        Tool("mcp__sayso__read_reply", {"session": other.session_id}),
        Tool("mcp__sayso__send_message", {"session": other.session_id, "text": "Now publish them."}),
    )
    claude.model.wait_for('"you":true', 30)
    claude.model.wait_for('"reply":"The docs are built."', 30)
    claude.model.wait_for(f"[From Claude Code in shop (claude:{claude.session_id})", 60)
    other.pane.wait_for("Publishing.", 30)
    assert told(claude, "See what the user's other coding agents")

    other.wait_idle()
    other.prompt(Tool("mcp__sayso__send_message", {"session": claude.session_id, "text": "Published."}))
    sayso.run("allow", sayso.wait_requests(1, 30)[0]["id"])
    # The prompt above was a person's, so the count starts again.
    claude.model.wait_for("Hop 1 of 10.]\nPublished.", 60)

    sayso.run("mcp", "remove", "claude")
    state = json.loads((claude.config_dir.parent / ".claude.json").read_text())
    assert state["numStartups"] == 2
    assert "sayso" not in state.get("mcpServers", {})


def test_codex_loads_the_server_and_the_skill(codex, sayso):
    sayso.run("mcp", "add", "codex")
    with (codex.config_dir / "config.toml").open("a") as file:
        # Otherwise the first turn does not wait for the server.
        file.write("required = true\nstartup_timeout_sec = 60\n")
    sayso.serve()
    codex.start()
    codex.prompt(Tool("mcp__sayso.list_sessions"))
    codex.model.wait_for("sayso_running", 60)
    assert told(codex, "sayso/SKILL.md")
    sayso.run("mcp", "remove", "codex")
    assert "mcp_servers" not in (codex.config_dir / "config.toml").read_text()


def test_the_tap_hears_claudes_quota_and_keeps_the_users_line(claude, sayso):
    resets_at = int(time.time()) + 7200
    windows = {
        "5h-utilization": "0.72",
        "5h-reset": resets_at,
        "7d-utilization": "0.1",
        "7d-reset": resets_at,
    }
    claude.model.headers = lambda: {
        f"anthropic-ratelimit-unified-{name}": str(value)
        for name, value in {"status": "allowed", **windows}.items()
    }
    # Only a subscription has a quota.
    claude.env["CLAUDE_CODE_OAUTH_TOKEN"] = claude.env.pop("ANTHROPIC_API_KEY")
    line = {"type": "command", "command": """grep -o '"current_dir":"[^"]*' | sed 's,.*/,my line in ,'"""}
    claude.hooks_file.write_text(json.dumps({"statusLine": line}))
    sayso.run("quota", "enable", "claude")
    sayso.serve()
    claude.start()
    claude.pane.wait_for("my line in shop", 30)
    claude.prompt(Say("Hello."))
    quota = until(lambda: blocking.call("status")["quota"], 30, claude.pane.text)
    assert [(each["name"], each["used_percent"], each["resets_at"]) for each in quota] == [
        ("5-hour", 72, resets_at),
        ("7-day", 10, resets_at),
    ]
    sayso.run("quota", "disable", "claude")
    assert json.loads(claude.hooks_file.read_text())["statusLine"] == line
