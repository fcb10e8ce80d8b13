"""Cursor: the editor and `cursor-agent`.

Its permission hooks fire on every call and have no dependable way to say nothing, so none is registered.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sayso.agents.base import Ability, Concern, HookCall, McpConfig
from sayso.agents.flat_file import FlatFileAgent
from sayso.agents.kit import entry
from sayso.core.events import Event, Facts, Kind, Report, SessionKey, Source
from sayso.core.jsonio import Json, number, text
from sayso.core.modes import Mode
from sayso.core.request import Ask
from sayso.core.session import remember
from sayso.core.text import ends_with_question
from sayso.core.usage import Spend, Tokens
from sayso.system import process_scan, processes

_KINDS = {
    "sessionStart": Kind.OPENED,
    "beforeSubmitPrompt": Kind.TURN_STARTED,
    "postToolUse": Kind.THOUGHT,
    "postToolUseFailure": Kind.THOUGHT,
    "afterAgentResponse": Kind.THOUGHT,
    "stop": Kind.REPLIED,
    "sessionEnd": Kind.CLOSED,
}
_STOPS = {"aborted": Kind.INTERRUPTED, "error": Kind.FAILED}
_MOST_TURNS = 64


class Cursor(FlatFileAgent):
    name = "cursor"
    command = "cursor-agent"
    title = "Cursor"
    folder_name = ".cursor"
    settings_name = "hooks.json"
    modes = (Mode.WATCH,)
    abilities = (Ability.TOKENS,)
    reloads_hooks = True
    variables = ("CURSOR_PROJECT_DIR",)

    def __init__(self) -> None:
        # A turn's text and its end come by separate hooks, in either order. By conversation and generation.
        self._replies: dict[tuple[str, str], str] = {}
        self._stops: dict[tuple[str, str], Kind] = {}

    def protected_files(self) -> tuple[Path, ...]:
        return self.settings_file(), self.folder() / "cli-config.json", self.folder() / "mcp.json"

    def protected_names(self) -> tuple[str, ...]:
        # Not all of .cursor, which also holds worktrees and plans.
        return tuple(f".cursor/{name}" for name in ("hooks.json", "hooks", "cli.json", "mcp.json"))

    def required_events(self, mode: Mode) -> tuple[str, ...]:
        return tuple(_KINDS)

    def entries(self, launcher: Path, mode: Mode) -> dict[str, list[dict[str, Any]]]:
        def command(event: str) -> str:
            neutral = '{"continue":true}' if event == "beforeSubmitPrompt" else "{}"
            return entry.command(launcher, self.name, event, asks=False, neutral=neutral)

        return {event: [{"command": command(event), "timeout": entry.STATUS_TIMEOUT}] for event in _KINDS}

    def syntax_concern(self, data: bytes | None) -> Concern | None:
        return None  # whether it takes comments is not documented

    def note(self) -> str:
        return "No hook says when it waits for approval, so the board shows it as thinking then."

    def mcp_config(self) -> McpConfig:
        return McpConfig(self.folder() / "mcp.json")

    def locate(self, hook: HookCall, report: Report) -> None:
        # The editor outlives its conversations, and is in no pane even if it was started from one.
        runner = process_scan.runner(hook.pid)
        if runner and any(self.command in word for word in processes.arguments(runner.pid)[:4]):
            super().locate(hook, report)
            report.facts.process = runner

    def decode(self, hook: HookCall, payload: Json) -> tuple[Report, Ask | None] | None:
        session_id = text(payload, "conversation_id") or text(payload, "session_id")
        if not session_id:
            return None
        # User hooks run in ~/.cursor, so only these name the project.
        roots = payload.get("workspace_roots")
        root = roots[0] if isinstance(roots, list) and roots and isinstance(roots[0], str) else ""
        project = root or hook.env.get("CURSOR_PROJECT_DIR") or None
        facts = Facts(project=project, model=text(payload, "model") or None)
        report = Report(SessionKey(self.name, session_id), hook.at, Source.HOOK, facts)
        turn = session_id, text(payload, "generation_id")
        report.events.extend(self._events(hook, payload, turn))
        if hook.event == "stop" and (tokens := _tokens(payload)).total:
            report.spends.append(Spend(f"{session_id}:{turn[1] or hook.at}", hook.at, project or "", tokens))
        self.locate(hook, report)
        return report, None

    def _events(self, hook: HookCall, payload: Json, turn: tuple[str, str]) -> Iterator[Event]:
        kind = _KINDS.get(hook.event)
        if hook.event == "beforeSubmitPrompt":
            self._replies.pop(turn, None)
            self._stops.pop(turn, None)
        elif hook.event == "afterAgentResponse":
            remember(self._replies, turn, text(payload, "text"), _MOST_TURNS)
        elif hook.event == "stop":
            remember(self._stops, turn, _STOPS.get(text(payload, "status"), Kind.REPLIED), _MOST_TURNS)
        elif payload.get("is_interrupt") is True:
            kind = Kind.INTERRUPTED
        if turn in self._stops and hook.event in ("afterAgentResponse", "stop"):
            kind = self._stops[turn]
        said = self._replies.get(turn, "") if kind is Kind.REPLIED else ""
        if kind:
            yield Event(kind, hook.at, Source.HOOK, text=said, question=ends_with_question(said))


def _tokens(payload: Json) -> Tokens:
    sent, cached, written, output = (
        int(number(payload, f"{name}_tokens")) for name in ("input", "cache_read", "cache_write", "output")
    )
    # The input includes what was read from the cache, and cannot be less than what was written to it.
    return Tokens(max(sent - cached, written, 0), cached, output)
