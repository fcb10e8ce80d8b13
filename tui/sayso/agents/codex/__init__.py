"""Codex."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import ClassVar

from sayso.agents.base import Ability, Concern, Finder, HookCall, McpConfig, Port, SpendReader
from sayso.agents.codex import approvals, patch, threads, transcript
from sayso.agents.codex.insight import Insight
from sayso.agents.codex.trust import SHORT_EVENTS, SHORT_TIMEOUT, Trust
from sayso.agents.dialect import REQUEST, DialectAgent
from sayso.agents.tools import Tools
from sayso.core.actions import Action, Edit, Other
from sayso.core.events import Event, Facts, Report
from sayso.core.jsonio import Json, text
from sayso.core.modes import Mode
from sayso.core.request import Ask, Prompt
from sayso.fileedit.hook_entries import Placed
from sayso.system import jsonl

_TRUST = (
    "Codex runs a hook only once you trust it. Start Codex and accept “Hooks need review”, or type /hooks "
    "there and press t. A session that was already running needs a restart first."
)


class _Tools(Tools):
    """A patch comes as the `command` of its own tool."""

    def summary(self, tool: str, tool_input: Json) -> str:
        if tool != transcript.PATCH:
            return super().summary(tool, tool_input)
        return ", ".join(change.path for change in patch.parse(text(tool_input, "command")) or ())

    def identity(self, tool: str, tool_input: Json) -> object:
        if tool != transcript.PATCH:
            return super().identity(tool, tool_input)
        return text(tool_input, "command").strip()

    def action(self, tool: str, tool_input: Json) -> Action:
        if tool != transcript.PATCH:
            return super().action(tool, tool_input)
        changes = patch.parse(text(tool_input, "command"))
        rest = {name: value for name, value in tool_input.items() if name != "command"}
        return Edit(changes, rest) if changes else Other(tool_input, unparsed=True)


class Codex(DialectAgent):
    name = command = "codex"
    title = "Codex"
    folder_name = ".codex"
    folder_variable = "CODEX_HOME"
    settings_name = "hooks.json"
    tested_with = "0.177.3"
    modes = (Mode.WATCH, Mode.APPROVE)
    abilities = (Ability.APPROVALS, Ability.ALWAYS, Ability.QUESTIONS, Ability.TOKENS)
    has_channel = True
    takes_pastes = True
    events = (
        "SessionStart",
        "UserPromptSubmit",
        "PermissionRequest",
        "SubagentStart",
        "SubagentStop",
        "Stop",
        "Interrupt",
        "SessionEnd",
    )
    handler_extras: ClassVar = {
        REQUEST: {"statusMessage": "Waiting for your answer in Sayso"},
        # Asking for more brings a warning at every start.
        **{event: {"timeout": SHORT_TIMEOUT} for event in SHORT_EVENTS},
    }
    tools = _Tools(
        question=("request_user_input",),
        harmless=("view_image", "web_search", "read_mcp_resource", "list_mcp_resources"),
    )
    fact_markers = (b'"turn_context"',)
    spend_markers = (b'"token_count"', b'"session_meta"', b'"task_started"')
    quota_marker = b'"used_percent"'

    def __init__(self) -> None:
        self._insight = Insight()

    def protected_files(self) -> tuple[Path, ...]:
        return tuple(self.folder() / name for name in (self.settings_name, "config.toml", "rules"))

    def concern(self, ours: Sequence[Placed]) -> Concern | None:
        trust = Trust(self.folder())
        if strays := set(jsonl.read_object(self.settings_file()) or ()) - {"hooks", "description"}:
            return Concern("file ignored", f"Codex ignores this file while it has the key {min(strays)!r}.")
        if trust.hooks_off or any(map(trust.is_switched_off, ours)):
            return Concern(
                "hooks disabled", "Codex's config.toml turns these hooks off. See /hooks in Codex."
            )
        return None if all(map(trust.is_trusted, ours)) else Concern("needs trust", _TRUST)

    def side_effects(self, path: Path, before: Sequence[Placed], after: Sequence[Placed]) -> list[str]:
        trust = Trust(path.parent)
        moved = (
            old
            for old, new in zip(before, after, strict=False)
            if trust.is_trusted(old) > trust.is_trusted(new)
        )
        return [
            f"Your {hook.event} hook ({text(hook.handler, 'command')}) moves up, and Codex trusts by place. "
            "It will be untrusted until you trust it again in /hooks."
            for hook in moved
        ]

    def note(self) -> str:
        return (
            "Without its daemon, and for subagents, Codex hides its own prompt while a hook runs, "
            "so such a request is held for 25 s at most."
        )

    def leftovers(self) -> str:
        if not Trust(self.folder()).has_records:
            return ""
        return "Codex keeps a record of trusted hooks in its config.toml, which Sayso never writes."

    def decode(self, hook: HookCall, payload: Json) -> tuple[Report, Ask | None] | None:
        decoded = super().decode(hook, payload)
        if decoded is None:
            return None
        report, ask = decoded
        if ask is None or ask.subagent or ask.prompt is Prompt.NONE:
            return decoded
        left = self._insight.leave_to_channel(report.key.id, text(payload, "turn_id"), ask.call.tool)
        return report, None if left else ask

    def locate(self, hook: HookCall, report: Report) -> None:
        super().locate(hook, report)
        facts = report.facts
        facts.mode = None  # always "default"; the transcript has the real one
        report.sole = facts.process is not None and not threads.is_server(facts.process)
        if facts.process and not report.sole:
            facts.pane = facts.tmux = None  # they belong to whichever window started the daemon

    def prompt_for(self, hook: HookCall, payload: Json) -> Prompt:
        asks_person = transcript.asks_a_person(text(payload, "transcript_path"), text(payload, "turn_id"))
        return Prompt.BRIEF if asks_person else Prompt.NONE

    async def run_channel(self, port: Port) -> None:
        import anyio

        from sayso.agents.codex import daemon, desktop

        async with anyio.create_task_group() as tasks:
            for channel in (daemon, desktop):
                tasks.start_soon(channel.follow, port, self.folder(), self._insight)

    def finder(self) -> Finder:
        return threads.ThreadFinder(self.name, self.folder(), self._insight)

    def read_record(self, record: Json) -> Iterator[Event | Facts]:
        return transcript.read(record, self.tools.call)

    def infer(self, calls: Sequence[Event], facts: Facts, now: float) -> Iterable[Event]:
        return approvals.infer(calls, facts, now)

    def transcripts(self) -> Iterator[Path]:
        for folder in ("sessions", "archived_sessions"):
            yield from (self.folder() / folder).rglob("rollout-*.jsonl")

    def spending(self) -> SpendReader:
        return transcript.Spending().read

    def mcp_config(self) -> McpConfig:
        return McpConfig(self.folder() / "config.toml", key="mcp_servers")
