"""What each agent sends and accepts, stated apart from its adapter. A new agent needs a row in CONTRACTS."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from sayso.agents.antigravity import steps
from sayso.agents.codex import requests as codex

SESSION = "s1"
CWD = "/home/user/project"
COMMAND = {"command": "make"}
COLOUR = {"id": "c", "question": "Which colour?", "options": [{"label": "Red"}, {"label": "Blue"}]}
RULE = {
    "type": "addRules",
    "rules": [{"toolName": "Bash", "ruleContent": "make:*"}],
    "behavior": "allow",
    "destination": "localSettings",
}
_GROUPED_HOOKS = (
    b'{\r\n\t"hooks": {\r\n\t\t"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]\r\n\t}\r\n}'
)


@dataclass(frozen=True)
class Contract:
    """What one agent sends to its hooks, and what it accepts from them."""

    news: tuple[str, dict]  # an event that is not a request, and its payload
    # Events and payloads, by kind: "shell", "question", "plan", and "gate" for a call before its own rules.
    requests: Mapping[str, tuple[str, dict]] = field(default_factory=dict)
    # How it reads a hook's output: "allow", "deny", "ask", or None for no decision.
    verdict: Callable[[dict], str | None] = lambda output: None
    # By kind, the answers that it accepts. Any other kind can be answered only at its own prompt.
    takes: Mapping[str, str] = field(default_factory=dict)
    neutral: Callable[[str], dict | None] = lambda event: None  # what each event must print for no decision
    theirs: bytes | None = _GROUPED_HOOKS  # a user's settings file. None if the whole file is Sayso's
    channel: Callable[[], list] = list  # the asks from its own channel
    never_asks: bool = False  # it has no prompt, so a call that the gate does not deny is approved


def _claude_verdict(output):
    fields = output.get("hookSpecificOutput", {})
    return fields.get("permissionDecision") or fields.get("decision", {}).get("behavior")


def _dialect(takes, tools=("Bash", "AskUserQuestion", "ExitPlanMode"), verdict=_claude_verdict, **fields):
    """The contract of an agent with Claude Code's hooks. `tools` names its shell, question and plan tools."""
    common = {"session_id": SESSION, "cwd": CWD}
    inputs = {"shell": COMMAND, "question": {"questions": [COLOUR]}, "plan": {"plan": "# Do it"}}
    payloads = {
        kind: {**common, "tool_name": tool, "tool_input": inputs[kind], "permission_suggestions": [RULE]}
        for kind, tool in zip(inputs, tools, strict=False)
    }
    requests = {kind: ("PermissionRequest", payload) for kind, payload in payloads.items()}
    if "gate" in takes:
        requests["gate"] = ("PreToolUse", payloads["shell"])
    stop = ("Stop", {**common, "last_assistant_message": "Done."})
    return Contract(news=stop, requests=requests, verdict=verdict, takes=takes, **fields)


def _codex_channel():
    command = {**COMMAND, "availableDecisions": ["accept", "acceptForSession", "cancel"]}
    return [codex.command(command).ask, codex.questions({"questions": [COLOUR]}).ask]


def antigravity_listing():
    interactions = (
        {"permission": {"resource": {"action": "command", "target": "make"}}},
        {"askQuestion": {"questions": [{"question": "Which?", "options": [{"id": "1", "text": "Red"}]}]}},
    )
    waiting = [{"step": {"status": 9, "requestedInteraction": item}} for item in interactions]
    return {"trajectorySummaries": {SESSION: {"trajectoryId": "t1", "waitingSteps": waiting}}}


def _dsh_verdict(output):
    if "answers" in output:
        return "allow" if any(answer["selected"] for answer in output["answers"]) else "deny"
    return {"allowed-once": "allow", "rejected": "deny"}.get(output.get("outcome"))


def _opencode_verdict(output):
    if "answers" in output:
        return "allow"
    return {"once": "allow", "always": "allow", "reject": "deny"}.get(output.get("reply"))


def _pi_verdict(output):
    if output.get("block"):
        return "deny"
    if output.get("ask"):
        return "ask"
    return None


def _plugin_event(event, **fields):
    return event, {"session_id": SESSION, "cwd": CWD, **fields}


_BASIC = "allow deny reason"
_QODER = _dialect({"shell": f"{_BASIC} stop grant"})
_BUDDY_TAKES = {"shell": _BASIC, "gate": _BASIC}
_CALL = {"id": "c1", "tool": "bash", "input": COMMAND}
_PLAN_REVIEW = {**COLOUR, "detail": "# Do it", "intent": {"kind": "plan-review", "approve": "Red"}}

CONTRACTS = {
    "claude": _dialect(
        {
            "shell": f"{_BASIC} stop grant command",
            "question": f"{_BASIC} stop grant",
            "plan": f"{_BASIC} stop grant accept_edits",
            "gate": _BASIC,
        }
    ),
    "codex": _dialect({"shell": _BASIC}, ("Bash", "request_user_input"), channel=_codex_channel),
    "qoder": _QODER,
    "qoder-cn": _QODER,
    "qoderwork": _QODER,
    "codebuddy": _dialect(_BUDDY_TAKES),
    # What these two events print would be added to the model's context.
    "workbuddy": _dialect(
        _BUDDY_TAKES, neutral=lambda event: None if event in ("SessionStart", "UserPromptSubmit") else {}
    ),
    "qwen": _dialect(
        {"shell": f"{_BASIC} command"}, ("run_shell_command", "ask_user_question", "exit_plan_mode")
    ),
    "devin": _dialect(
        {"shell": _BASIC},
        ("exec", "ask_user_question", "exit_plan_mode"),
        verdict=lambda output: {"approve": "allow", "block": "deny"}.get(output.get("decision")),
    ),
    "zcode": _dialect(
        {"shell": f"{_BASIC} stop grant", "question": f"{_BASIC} stop grant"},
        theirs=b'{"hooks": {"events": {"Stop": [{"hooks": [{"command": "say done"}]}]}}}\n',
    ),
    "antigravity": Contract(
        news=(
            "Stop",
            {"conversationId": SESSION, "workspacePaths": [CWD], "terminationReason": "NO_TOOL_CALL"},
        ),
        neutral=lambda event: {"decision": "stop"} if event == "Stop" else {},
        theirs=b'{\n  "lint": {"enabled": true, "Stop": [{"command": "say done"}]}\n}\n',
        channel=lambda: [steps.read(step, "r1") for step in steps.waiting(antigravity_listing())],
    ),
    "cursor": Contract(
        news=("stop", {"conversation_id": SESSION, "workspace_roots": [CWD], "input_tokens": 70}),
        neutral=lambda event: {"continue": True} if event == "beforeSubmitPrompt" else {},
        theirs=b'{\n  "hooks": {\n    "stop": [{"command": "say done"}]\n  }\n}\n',
    ),
    "copilot": Contract(
        news=("userPromptSubmitted", {"sessionId": SESSION, "cwd": CWD}),
        requests={
            "gate": ("permissionRequest", {"sessionId": SESSION, "toolName": "bash", "toolInput": COMMAND})
        },
        verdict=lambda output: output.get("behavior"),
        takes={"gate": f"{_BASIC} stop"},
        theirs=b'{"version": 1, "hooks": {"sessionEnd": [{"type": "command", "bash": "say done"}]}}',
    ),
    "pi": Contract(
        news=_plugin_event("replied", text="Done."),
        requests={"gate": _plugin_event("request", call=_CALL, attended=True)},
        verdict=_pi_verdict,
        takes={"gate": f"{_BASIC} stop"},
        theirs=None,
        never_asks=True,
    ),
    "opencode": Contract(
        news=_plugin_event("replied", text="Done."),
        requests={
            "shell": _plugin_event(
                "request", call=_CALL, permission={"permission": "bash", "always": ["make *"]}
            ),
            "question": _plugin_event("request", call={"id": "c2"}, question={"questions": [COLOUR]}),
        },
        verdict=_opencode_verdict,
        takes={"shell": f"{_BASIC} stop grant", "question": "allow deny"},
        theirs=None,
    ),
    "dsh": Contract(
        news=_plugin_event("record", record={"type": "turn/end", "data": {}}, reply="Done."),
        requests={
            "shell": _plugin_event("approval", id="c1", tool="bash", arguments=COMMAND),
            "question": _plugin_event("question", id="c2", questions=[COLOUR]),
            "plan": _plugin_event("question", id="c3", questions=[_PLAN_REVIEW]),
        },
        verdict=_dsh_verdict,
        takes={"shell": "allow deny", "question": _BASIC, "plan": _BASIC},
        theirs=b"# Mine\n- insert:\n    - id: say done\n      name: ./say.mjs\n",
    ),
    "gemini": Contract(news=("BeforeAgent", {"session_id": SESSION, "cwd": CWD})),
}
