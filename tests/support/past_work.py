"""Transcripts of earlier sessions, from which rules are suggested."""

import itertools
import json

from sayso.agents import AGENTS
from tests.support.fake_agent import line, tool_use

_numbers = itertools.count()


def _write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(map(line, records)))
    return path


def claude_ran(folder, *commands, mode="default", refused=False):
    folder.mkdir(parents=True, exist_ok=True)
    records = [{"type": "permission-mode", "permissionMode": mode}]
    for command in commands:
        call_id = f"call{next(_numbers)}"
        records.append({**tool_use(call_id, command=command), "cwd": str(folder)})
        if refused:
            result = {"type": "tool_result", "tool_use_id": call_id, "is_error": True}
            records.append({"toolDenialKind": "user-rejected", "message": {"content": [result]}})
    return _write(AGENTS["claude"].folder() / f"projects/past/{next(_numbers)}.jsonl", records)


def codex_ran(folder, *commands, permissions="require_escalated", refused=False):
    folder.mkdir(parents=True, exist_ok=True)
    records = [{"type": "turn_context", "payload": {"cwd": str(folder), "approval_policy": "on-request"}}]
    for command in commands:
        call_id = f"call{next(_numbers)}"
        arguments = json.dumps({"cmd": command, "sandbox_permissions": permissions})
        call = {"type": "function_call", "name": "exec_command", "call_id": call_id, "arguments": arguments}
        records.append({"type": "response_item", "payload": call})
        if refused:
            output = {"type": "function_call_output", "call_id": call_id, "output": "rejected by user"}
            records.append({"type": "response_item", "payload": output})
    return _write(AGENTS["codex"].folder() / f"sessions/2026/rollout-{next(_numbers)}.jsonl", records)
