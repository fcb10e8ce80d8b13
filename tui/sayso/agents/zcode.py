"""ZCode. Written from documentation."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from sayso.agents.base import Ability, Concern, HookCall, Site
from sayso.agents.dialect import DialectAgent
from sayso.agents.kit.settings import parse_settings
from sayso.core import jsonio
from sayso.core.actions import Dialog, Questions
from sayso.core.events import Report
from sayso.core.jsonio import Json, number, table, tables, text
from sayso.core.modes import Mode
from sayso.core.request import Ask, Decision, Offer, Prompt
from sayso.core.usage import Spend, Tokens
from sayso.fileedit.files import Edits
from sayso.fileedit.hook_entries import Layout, Placed
from sayso.system import databases

_OUTPUT_CAP = 32768
_ROOM_FOR_ANSWERS = 2048
_SWITCHED_OFF = 'ZCode runs no hook until "enabled" is true under "hooks" in this file.'
_SPENDS = """
    SELECT usage.*, session.directory
    FROM model_usage AS usage LEFT JOIN session ON session.id = usage.session_id
"""


def _tokens(row: Json) -> Tokens:
    given, output, reasoning, cached, written, total = (
        int(number(row, f"{name}_tokens"))
        for name in (
            "input",
            "output",
            "reasoning",
            "cache_read_input",
            "cache_creation_input",
            "computed_total",
        )
    )
    # Providers differ in whether input includes the cache and output the reasoning. The total tells.
    if total == given + cached + written + output + reasoning:
        return Tokens(given + written, cached, output + reasoning)
    cached = min(cached, given)
    return Tokens(given - cached, cached, max(output, total - given))


class ZCode(DialectAgent):
    name = command = "zcode"
    title = "ZCode"
    folder_name = ".zcode"
    settings_name = "cli/config.json"
    layout = Layout(root=("hooks", "events"), defaults={("hooks", "enabled"): True})
    modes = (Mode.WATCH, Mode.APPROVE)
    abilities = (Ability.APPROVALS, Ability.ALWAYS, Ability.QUESTIONS, Ability.TOKENS)
    # All that it knows: any other makes it discard the whole file. It has no transcript to follow.
    events = (
        "SessionStart",
        "UserPromptSubmit",
        "PreToolUse",
        "PermissionRequest",
        "PostToolUse",
        "PostToolUseFailure",
        "Stop",
    )
    timeout_key = "timeoutMs"
    timeout_units = 1000
    prompt = Prompt.RACING
    offers = frozenset({Offer.REASON, Offer.STOP})
    answers = (Questions,)
    takes_grants = ends_silently = True
    marks_starts = False
    reads_comments = None

    def plan(self, path: Path, mode: Mode, site: Site) -> Edits:
        edits = super().plan(path, mode, site)
        (change,) = edits.changes
        was_on, is_on = (_is_on(parse_settings(data)) for data in (change.before, change.after))
        if mode is Mode.OFF:
            warning = '"hooks.enabled" goes too, which stops {}.' * (was_on and not is_on)
        elif not is_on:
            return replace(edits, warnings=(_SWITCHED_OFF, *edits.warnings))
        else:
            warning = 'This sets "hooks.enabled", which also starts {}.' * (not was_on)
        count = len(self.theirs(path, change.after))
        if not warning or (mode is Mode.OFF and not count):
            return edits
        others = f"your {count} other hook{'s' * (count > 1)}" if count else "any other hook"
        return replace(edits, warnings=(warning.format(f"{others} in this file"), *edits.warnings))

    def concern(self, ours: Sequence[Placed]) -> Concern | None:
        return None if _is_on(self.settings()) else Concern("hooks disabled", _SWITCHED_OFF)

    def note(self) -> str:
        return "ZCode reads hooks when a session starts. Its subagents and headless runs send no requests."

    def translate(self, hook: HookCall, payload: Json) -> Json:
        suggested = tables(payload, "permission_suggestions")
        return {
            **payload,
            "transcript_path": "",  # a temporary file, gone when the hook ends
            "agent_type": "",
            "permission_suggestions": [each for each in suggested if each.get("type") == "addRules"],
        }

    def locate(self, hook: HookCall, report: Report) -> None:
        super().locate(hook, report)
        if self.runs_with(hook, ("app-server", "agent-server")):
            report.facts.pane = None  # the desktop app's engine, with many sessions
        # No hook tells of a session's end, but a terminal shows one at a time.
        report.sole = report.facts.pane is not None

    def _ask(self, hook: HookCall, payload: Json) -> Ask | None:
        ask = super()._ask(hook, payload)
        if ask and isinstance(ask.action, Questions):
            # An answer repeats the whole input, and each question once more.
            asked = [question.text for question in ask.action.questions]
            if len(jsonio.dumps([ask.input, asked])) + _ROOM_FOR_ANSWERS > self._output_cap():
                return replace(ask, action=Dialog())
        return ask

    def _output_cap(self) -> int:
        return int(number(table(self.settings(), "hooks"), "maxOutputBytes")) or _OUTPUT_CAP

    def encode(self, ask: Ask, decision: Decision) -> bytes:
        output, cap = super().encode(ask, decision), self._output_cap()
        # ZCode drops what is over its cap. A denial still holds with less of its reason.
        while len(output) > cap and decision.reason:
            decision = replace(decision, reason=decision.reason[: len(decision.reason) * 3 // 4])
            output = super().encode(ask, decision)
        return output if len(output) <= cap else b""

    def stored_spends(self, session_id: str | None = None) -> Iterator[Spend]:
        path = self.folder() / "cli/db/db.sqlite"
        if session_id is None:
            found = databases.rows(path, _SPENDS)
        else:
            found = databases.rows(path, f"{_SPENDS} WHERE usage.session_id = ?", session_id)
        for row in found:
            if (tokens := _tokens(row)).total:
                at = (number(row, "completed_at") or number(row, "started_at")) / 1000
                yield Spend(str(row.get("id")), at, text(row, "directory"), tokens)


def _is_on(settings: Json) -> bool:
    return table(settings, "hooks").get("enabled") is True
