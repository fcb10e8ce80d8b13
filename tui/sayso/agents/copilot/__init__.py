"""Copilot CLI. Its permission hook runs before its own rules, so Sayso can object but never allow."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sayso.agents.base import Ability, Concern, Finder, HookCall, SpendReader
from sayso.agents.copilot import transcript
from sayso.agents.copilot.locks import LockFinder, is_headless, shows_one_session
from sayso.agents.flat_file import FlatFileAgent
from sayso.agents.kit import entry
from sayso.agents.kit.settings import read_settings
from sayso.core import jsonio
from sayso.core.actions import Shell
from sayso.core.events import Event, Facts, Kind, Process, Report, SessionKey, Source
from sayso.core.jsonio import Json, number, table, text
from sayso.core.modes import Mode
from sayso.core.request import Ask, Decision, Offer, Prompt
from sayso.fileedit.hook_entries import Placed
from sayso.system import process_scan

_GATE = "permissionRequest"
# The transcript tells the rest. `agentStop` only has it read at once.
_EVENTS = ("sessionStart", "userPromptSubmitted", "notification", "agentStop", "sessionEnd")


class Copilot(FlatFileAgent):
    name = command = "copilot"
    title = "Copilot CLI"
    folder_name = ".copilot"
    folder_variable = "COPILOT_HOME"
    settings_name = "hooks/sayso.json"
    tested_with = "1.0.102"
    modes = (Mode.WATCH, Mode.GATE)
    abilities = (Ability.TOKENS,)
    takes_pastes = True
    spend_markers = (b'"session.usage_record"', b'"session.start"')

    def required_events(self, mode: Mode) -> tuple[str, ...]:
        return _EVENTS + (_GATE,) * (mode is Mode.GATE)

    def entries(self, launcher: Path, mode: Mode) -> dict[str, list[dict[str, Any]]]:
        def handler(event: str) -> dict[str, Any]:
            command = entry.command(launcher, self.name, event, asks=event == _GATE)
            common = {"type": "command", "command": command, "timeoutSec": entry.STATUS_TIMEOUT}
            gate = {"matcher": transcript.SHELL, "timeoutSec": entry.REQUEST_TIMEOUT}
            return common | gate if event == _GATE else common

        return {event: [handler(event)] for event in self.required_events(mode)}

    def concern(self, ours: Sequence[Placed]) -> Concern | None:
        for file in self._own_settings():
            if read_settings(file).get("disableAllHooks") is True:
                return Concern("hooks disabled", f'"disableAllHooks" in {file.name} turns every hook off.')
        return None

    def _own_settings(self) -> tuple[Path, ...]:
        return self.folder() / "settings.json", self.folder() / "config.json"

    def protected_files(self) -> tuple[Path, ...]:
        others = ("permissions-config.json", "mcp-config.json")
        return self.settings_file(), *self._own_settings(), *(self.folder() / name for name in others)

    def protected_names(self) -> tuple[str, ...]:
        return ".github/hooks", ".github/copilot", ".copilot/hooks"

    def note(self) -> str:
        return (
            "Its prompts are answered in its own pane, since an allow from a hook would override its deny "
            "rules. Gate mode can stop a shell command first."
        )

    def caller(self, hook: HookCall) -> Process | None:
        return process_scan.hook_caller(hook.pid, self.command)

    def decode(self, hook: HookCall, payload: Json) -> tuple[Report, Ask | None] | None:
        session_id, subagent = text(payload, "sessionId"), text(payload, "agentId")
        # Most hooks of a subagent give its id as the session's. They add nothing to the transcript.
        if not session_id or (session_id == subagent and hook.event != _GATE):
            return None
        at = min(number(payload, "timestamp") / 1000 or hook.at, hook.at)
        report = Report(SessionKey(self.name, session_id), hook.at, Source.HOOK)
        if not subagent:
            report.facts.cwd = text(payload, "cwd") or None
            report.facts.transcript = str(transcript.path(self.folder(), session_id))
        kinds = {
            "sessionStart": Kind.OPENED,
            "userPromptSubmitted": Kind.TURN_STARTED,
            "sessionEnd": Kind.CLOSED,
        }
        if kind := kinds.get(hook.event):
            report.events.append(Event(kind, at, Source.HOOK, subagent))
        elif text(payload, "notification_type") == "elicitation_dialog":
            # An MCP server's question is the one wait that the transcript leaves out.
            report.events.append(Event(Kind.PROMPT_SHOWN, at, Source.HOOK, subagent, label="input needed"))
        self.locate(hook, report)
        if (process := report.facts.process) and not shows_one_session(process):
            report.facts.pane = None
        return report, _ask(payload, process) if hook.asks and hook.event == _GATE else None

    def encode(self, ask: Ask, decision: Decision) -> bytes:
        if decision.allow:
            return b""
        verdict = {"behavior": "deny", "message": decision.reason or "The user denied this request."}
        return jsonio.dumps({**verdict, "interrupt": True} if decision.stop else verdict)

    def finder(self) -> Finder:
        return LockFinder(self.name, self.folder())

    def read_record(self, record: Json) -> Iterator[Event | Facts]:
        return transcript.read(record)

    def transcripts(self) -> Iterator[Path]:
        return self.folder().glob("session-state/*/events.jsonl")

    def spending(self) -> SpendReader:
        return transcript.Spending()


def _ask(payload: Json, process: Process | None) -> Ask | None:
    tool, given, cwd = text(payload, "toolName"), table(payload, "toolInput"), text(payload, "cwd")
    action = transcript.TOOLS.action(tool, given)
    if not isinstance(action, Shell):
        return None
    return Ask(
        call=transcript.TOOLS.call("", tool, given, cwd),
        action=action,
        input=given,
        # A hook can make it ask, but a Yes at that prompt overrides its deny rules as an allow would.
        prompt=Prompt.NONE if is_headless(process) else Prompt.SOFT_GATE,
        cwd=cwd,
        subagent=text(payload, "agentId"),
        subagent_name=text(payload, "agentType"),
        offers=frozenset({Offer.REASON, Offer.STOP}),
        at_gate=True,
    )
