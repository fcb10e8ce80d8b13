"""A request on one of Codex's channels shows every parameter that an allow approves."""

import pytest

from sayso.agents.codex import requests
from sayso.core.actions import FileChange

IDS = {"threadId": "t", "turnId": "u", "itemId": "i", "startedAtMs": 1, "environmentId": "local"}
CALL = {"codex_approval_kind": "mcp_tool_call", "tool_name": "add", "tool_params": {"runAs": "me"}}
DECODERS = {
    "command": lambda more: requests.command({"command": "ls", "cwd": "/", "commandActions": [{}], **more}),
    "files": lambda more: requests.files(more, (FileChange("/a", content="b"),), "/"),
    "tool": lambda more: requests.tool_call({"mode": "form", "serverName": "s", "_meta": CALL, **more}),
    "permissions": lambda more: requests.permissions({"permissions": {"network": True}, **more}),
    "questions": lambda more: requests.questions({"questions": [{"id": "a", "question": "Why?"}], **more}),
}


@pytest.mark.parametrize("kind", DECODERS)
def test_an_unknown_parameter_is_shown_and_no_rule_allows_it(kind):
    plain = DECODERS[kind]({}).ask
    assert DECODERS[kind]({**IDS, "later": None}).ask == plain

    ask = DECODERS[kind]({**IDS, "runAs": "root", "sandboxed": False, "environmentId": "prod"}).ask
    shown = list(ask.action.arguments.values())
    assert shown == [*plain.action.arguments.values(), "root", False, "prod"]
    assert ask.forced or kind == "questions"
