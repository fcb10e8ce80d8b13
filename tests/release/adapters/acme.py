"""Acme. Written from documentation."""

from sayso.agents.base import Ability
from sayso.agents.dialect import DialectAgent
from sayso.core.modes import Mode


class Acme(DialectAgent):
    name = command = "acme"
    title = "Acme"
    folder_name = ".acme"  # its hooks go in ~/.acme/settings.json
    modes = (Mode.WATCH, Mode.APPROVE)
    abilities = (Ability.APPROVALS,)
    # With no transcript to follow, hooks must tell of its calls.
    events = (
        *("SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest"),
        *("PostToolUse", "Stop", "SessionEnd"),
    )
