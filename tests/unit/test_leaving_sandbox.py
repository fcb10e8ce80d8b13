"""Each adapter that can tell says when an allow would take a call out of its agent's sandbox."""

import json

import pytest

from sayso.agents import AGENTS
from sayso.agents.antigravity import steps
from sayso.agents.base import HookCall
from sayso.agents.codex import requests as codex_requests
from sayso.agents.dsh import requests as dsh_requests


def from_hook(agent, tool_input, tool="Bash", event="PermissionRequest"):
    hook = HookCall(agent, event, asks=True, pid=0, at=1.0, env={})
    payload = {"session_id": "s", "cwd": "/shop", "tool_name": tool, "tool_input": tool_input}
    return AGENTS[agent].decode(hook, payload)[1]


@pytest.mark.parametrize("agent", ["claude", "codebuddy", "qoder"])
@pytest.mark.parametrize("event", ["PermissionRequest", "PreToolUse"])
@pytest.mark.parametrize(("value", "leaves"), [(True, True), ("true", True), (False, False), (None, False)])
def test_the_dialect_says_so_in_the_calls_input(agent, event, value, leaves):
    ask = from_hook(agent, {"command": "make", "dangerouslyDisableSandbox": value}, event=event)
    assert ask.leaves_sandbox is leaves


@pytest.mark.parametrize("justification", [{}, {"description": "It needs the network"}])
def test_any_command_of_codexs_may_leave(justification):
    assert from_hook("codex", {"command": "make", **justification}).leaves_sandbox
    assert codex_requests.command({"command": "make"}).ask.leaves_sandbox
    assert not from_hook("codex", {"query": "tea"}, tool="mcp__shop__find").leaves_sandbox


@pytest.mark.parametrize(
    ("kind", "arguments", "leaves", "forced"),
    [
        ("command", {}, False, False),
        ("unsandboxed", {}, True, False),
        ("command", {"BypassSandbox": True}, True, False),
        ("another", {}, False, True),
    ],
)
def test_antigravity_has_a_permission_for_it(kind, arguments, leaves, forced):
    interaction = {"permission": {"resource": {"action": kind, "target": "make"}}}
    call = {"name": "run_command", "argumentsJson": json.dumps({"CommandLine": "make", **arguments})}
    ask = steps.read(steps.WaitingStep("c", "t", 1, b"", interaction, call, "", "/shop"), "r1")
    assert (ask.leaves_sandbox, ask.forced) == (leaves, forced)


@pytest.mark.parametrize(
    ("arguments", "reason", "leaves"),
    [
        ({"sandbox_permissions": "danger-full-access"}, "", True),
        ({}, "escalate sandbox to danger-full-access: It needs the network.", True),
        ({}, "A plugin asks", False),
    ],
)
def test_dsh_says_so_in_the_input_or_the_reason(arguments, reason, leaves):
    payload = {"id": "1", "tool": "bash", "arguments": {"command": "make", **arguments}, "reason": reason}
    assert dsh_requests.read("approval", payload).leaves_sandbox is leaves


def test_leaving_is_usual_only_for_agents_that_ask_about_little_else():
    assert {name for name, agent in AGENTS.items() if agent.leaving_sandbox_is_usual} == {"codex", "dsh"}
