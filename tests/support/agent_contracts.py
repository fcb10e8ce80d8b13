"""How each agent speaks and listens, written apart from its adapter. A new agent needs a row in CONTRACTS."""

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
GROUPED = (
    b'{\r\n\t"hooks": {\r\n\t\t"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]\r\n\t}\r\n}'
)


@dataclass(frozen=True)
class Voice:
    news: tuple[str, dict]  # an event that asks nothing, and its payload
    # Events and payloads, by kind: "shell", "question", "plan", and "gate" for a call before its own rules.
    requests: Mapping[str, tuple[str, dict]] = field(default_factory=dict)
    # What it makes of a hook's output: "allow", "deny", "ask", or None for no decision.
    verdict: Callable[[dict], str | None] = lambda output: None
    # By kind, the answers that it takes. For any other kind, only its own prompt can.
    takes: Mapping[str, str] = field(default_factory=dict)
    neutral: Callable[[str], dict | None] = lambda event: None  # what each event must print for no decision
    theirs: bytes | None = GROUPED  # a user's file, unless the whole file is Sayso's
    channel: Callable[[], list] = list  # requests from its own channel, as the adapter reads them
    never_asks: bool = False  # so no objection at the gate is an approval


def _claudes_verdict(output):
    said = output.get("hookSpecificOutput", {})
    return said.get("permissionDecision") or said.get("decision", {}).get("behavior")


def _dialect(takes, tools=("Bash", "AskUserQuestion", "ExitPlanMode"), **more):
    common = {"session_id": SESSION, "cwd": CWD}
    inputs = {"shell": COMMAND, "question": {"questions": [COLOUR]}, "plan": {"plan": "# Do it"}}
    calls = {
        kind: {**common, "tool_name": tool, "tool_input": inputs[kind], "permission_suggestions": [RULE]}
        for kind, tool in zip(inputs, tools, strict=False)
    }
    requests = {kind: ("PermissionRequest", call) for kind, call in calls.items()}
    if "gate" in takes:
        requests["gate"] = "PreToolUse", calls["shell"]
    news = "Stop", {**common, "last_assistant_message": "Done."}
    return Voice(news, requests, **{"verdict": _claudes_verdict, "takes": takes, **more})


def _codex_channel():
    command = {**COMMAND, "availableDecisions": ["accept", "acceptForSession", "cancel"]}
    return [codex.command(command).ask, codex.questions({"questions": [COLOUR]}).ask]


def antigravity_listing():
    asked = (
        {"permission": {"resource": {"action": "command", "target": "make"}}},
        {"askQuestion": {"questions": [{"question": "Which?", "options": [{"id": "1", "text": "Red"}]}]}},
    )
    waiting = [{"step": {"status": 9, "requestedInteraction": each}} for each in asked]
    return {"trajectorySummaries": {SESSION: {"trajectoryId": "t1", "waitingSteps": waiting}}}


def _dshs_verdict(output):
    if "answers" in output:
        return "allow" if any(each["selected"] for each in output["answers"]) else "deny"
    return {"allowed-once": "allow", "rejected": "deny"}.get(output.get("outcome"))


def _opencodes_verdict(output):
    replies = {"once": "allow", "always": "allow", "reject": "deny"}
    return "allow" if "answers" in output else replies.get(output.get("reply"))


def _plugin(event, **fields):
    return event, {"session_id": SESSION, "cwd": CWD, **fields}


_PLAIN = "allow deny reason"
_QODER = _dialect({"shell": f"{_PLAIN} stop grant"})
_BUDDY = {"shell": _PLAIN, "gate": _PLAIN}
_CALL = {"id": "c1", "tool": "bash", "input": COMMAND}
_REVIEW = {**COLOUR, "detail": "# Do it", "intent": {"kind": "plan-review", "approve": "Red"}}

CONTRACTS = {
    "claude": _dialect(
        {
            "shell": f"{_PLAIN} stop grant command",
            "question": f"{_PLAIN} stop grant",
            "plan": f"{_PLAIN} stop grant accept_edits",
            "gate": _PLAIN,
        }
    ),
    "codex": _dialect({"shell": _PLAIN}, ("Bash", "request_user_input"), channel=_codex_channel),
    "qoder": _QODER,
    "qoder-cn": _QODER,
    "qoderwork": _QODER,
    "codebuddy": _dialect(_BUDDY),
    # What the other two print would be added to the model's context.
    "workbuddy": _dialect(
        _BUDDY, neutral=lambda event: None if event in ("SessionStart", "UserPromptSubmit") else {}
    ),
    "qwen": _dialect(
        {"shell": f"{_PLAIN} command"}, ("run_shell_command", "ask_user_question", "exit_plan_mode")
    ),
    "devin": _dialect(
        {"shell": _PLAIN},
        ("exec", "ask_user_question", "exit_plan_mode"),
        verdict=lambda output: {"approve": "allow", "block": "deny"}.get(output.get("decision")),
    ),
    "zcode": _dialect(
        {"shell": f"{_PLAIN} stop grant", "question": f"{_PLAIN} stop grant"},
        theirs=b'{"hooks": {"events": {"Stop": [{"hooks": [{"command": "say done"}]}]}}}\n',
    ),
    "antigravity": Voice(
        ("Stop", {"conversationId": SESSION, "workspacePaths": [CWD], "terminationReason": "NO_TOOL_CALL"}),
        neutral=lambda event: {"decision": "stop"} if event == "Stop" else {},
        theirs=b'{\n  "lint": {"enabled": true, "Stop": [{"command": "say done"}]}\n}\n',
        channel=lambda: [steps.read(step, "r1") for step in steps.waiting(antigravity_listing())],
    ),
    "cursor": Voice(
        ("stop", {"conversation_id": SESSION, "workspace_roots": [CWD], "input_tokens": 70}),
        neutral=lambda event: {"continue": True} if event == "beforeSubmitPrompt" else {},
        theirs=b'{\n  "hooks": {\n    "stop": [{"command": "say done"}]\n  }\n}\n',
    ),
    "copilot": Voice(
        ("userPromptSubmitted", {"sessionId": SESSION, "cwd": CWD}),
        {"gate": ("permissionRequest", {"sessionId": SESSION, "toolName": "bash", "toolInput": COMMAND})},
        lambda output: output.get("behavior"),
        {"gate": f"{_PLAIN} stop"},
        theirs=b'{"version": 1, "hooks": {"sessionEnd": [{"type": "command", "bash": "say done"}]}}',
    ),
    "pi": Voice(
        _plugin("replied", text="Done."),
        {"gate": _plugin("request", call=_CALL, attended=True)},
        lambda output: "deny" if output.get("block") else "ask" if output.get("ask") else None,
        {"gate": f"{_PLAIN} stop"},
        theirs=None,
        never_asks=True,
    ),
    "opencode": Voice(
        _plugin("replied", text="Done."),
        {
            "shell": _plugin("request", call=_CALL, permission={"permission": "bash", "always": ["make *"]}),
            "question": _plugin("request", call={"id": "c2"}, question={"questions": [COLOUR]}),
        },
        _opencodes_verdict,
        {"shell": f"{_PLAIN} stop grant", "question": "allow deny"},
        theirs=None,
    ),
    "dsh": Voice(
        _plugin("record", record={"type": "turn/end", "data": {}}, reply="Done."),
        {
            "shell": _plugin("approval", id="c1", tool="bash", arguments=COMMAND),
            "question": _plugin("question", id="c2", questions=[COLOUR]),
            "plan": _plugin("question", id="c3", questions=[_REVIEW]),
        },
        _dshs_verdict,
        {"shell": "allow deny", "question": _PLAIN, "plan": _PLAIN},
        theirs=b"# Mine\n- insert:\n    - id: say done\n      name: ./say.mjs\n",
    ),
    "gemini": Voice(("BeforeAgent", {"session_id": SESSION, "cwd": CWD})),
}
