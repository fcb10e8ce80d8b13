"""Telling Claude Code from other agents that run the hooks in its settings.

A variable alone proves nothing: a Claude Code that one of them started inherits it.
"""

import functools
import os

from sayso.agents.base import HookCall
from sayso.core.events import Process
from sayso.core.jsonio import Json, text
from sayso.system import process_scan, processes

# What each adds to a hook's environment.
VARIABLES = ("CURSOR_VERSION", "DEVIN_PROJECT_DIR", "TRAE_PROJECT_DIR", "GROK_WORKSPACE_ROOT", "COPILOT_CLI")
_FIELDS = ("cursor_version", "workspace_roots", "hookEventName", "sessionId")
# These run Claude's hooks, or can copy them into their own settings.
_PROGRAMS = ("cursor", "devin", "trae", "grok", "copilot", "zcode", "gemini", "qwen")


def is_impostor(hook: HookCall, payload: Json) -> bool:
    if any(name in payload for name in _FIELDS):
        return True
    if hook.env.get("CLAUDE_PID") == str(hook.pid):
        return False
    transcript = os.path.basename(text(payload, "transcript_path"))
    if transcript != f"{text(payload, 'session_id')}.jsonl" and any(name in hook.env for name in VARIABLES):
        return True
    caller = processes.identify(hook.pid)
    return caller is not None and _is_another_agent(caller)


@functools.lru_cache(maxsize=1024)
def _is_another_agent(caller: Process) -> bool:
    runner = process_scan.runner(caller.pid)
    return runner is not None and process_scan.program_of(runner.pid).lower().startswith(_PROGRAMS)
