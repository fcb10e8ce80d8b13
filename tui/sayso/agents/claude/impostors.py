"""Detects hook calls from other agents, which run the hooks in Claude Code's settings too.

An environment variable alone proves nothing: a Claude Code that such an agent started inherits it.
"""

import functools
import os

from sayso.agents.base import HookCall
from sayso.core.events import Process
from sayso.core.jsonio import Json, text
from sayso.system import process_scan, processes

# The variables that those agents add to a hook's environment.
VARIABLES = ("CURSOR_VERSION", "DEVIN_PROJECT_DIR", "TRAE_PROJECT_DIR", "GROK_WORKSPACE_ROOT", "COPILOT_CLI")
# Payload fields that Claude Code never sends.
_FOREIGN_FIELDS = ("cursor_version", "workspace_roots", "hookEventName", "sessionId")
# These programs run Claude Code's hooks, or can copy them into their own settings.
_OTHER_AGENTS = ("cursor", "devin", "trae", "grok", "copilot", "zcode", "gemini", "qwen")


def is_impostor(hook: HookCall, payload: Json) -> bool:
    """Whether an agent other than Claude Code ran the hook."""
    if any(name in payload for name in _FOREIGN_FIELDS):
        return True
    if hook.env.get("CLAUDE_PID") == str(hook.pid):
        return False
    transcript_name = os.path.basename(text(payload, "transcript_path"))
    has_claude_transcript = transcript_name == f"{text(payload, 'session_id')}.jsonl"
    if not has_claude_transcript and any(name in hook.env for name in VARIABLES):
        return True
    caller = processes.identify(hook.pid)
    return caller is not None and _is_another_agent(caller)


@functools.lru_cache(maxsize=1024)
def _is_another_agent(caller: Process) -> bool:
    runner = process_scan.runner(caller.pid)
    return runner is not None and process_scan.program_of(runner.pid).lower().startswith(_OTHER_AGENTS)
