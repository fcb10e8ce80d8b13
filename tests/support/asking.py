"""Requests of Claude Code's that come with suggestions, and rules of its own that force a request."""

import json

SUGGESTED = [{"type": "setMode", "mode": "acceptEdits", "destination": "session"}]


def ask(agent, command, **fields):
    return agent.ask(command, permission_suggestions=SUGGESTED, **fields)


def add_ask_rule(agent, rule):
    settings = agent.cwd / ".claude/settings.local.json"
    settings.parent.mkdir(exist_ok=True)
    settings.write_text(json.dumps({"permissions": {"ask": [rule]}}))
