"""The hook dialect of Claude Code, which other agents speak too. They differ by data."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from sayso.agents.base import Concern, HookCall
from sayso.agents.hook_file import HookFileAgent
from sayso.agents.kit import child_processes, entry, grants
from sayso.agents.tools import Tools
from sayso.core import jsonio
from sayso.core.actions import Action, Dialog, Plan, Questions, Shell, kind_of
from sayso.core.events import Event, Facts, Kind, Report, SessionKey, Source
from sayso.core.jsonio import Json, text
from sayso.core.modes import Mode
from sayso.core.request import Ask, Decision, Offer, Prompt
from sayso.core.text import ends_with_question
from sayso.fileedit.hook_entries import Placed
from sayso.system import process_scan

REQUEST = "PermissionRequest"
GATE = "PreToolUse"
# Requests, and the edges of turns and sessions.
EVENTS = ("SessionStart", "UserPromptSubmit", REQUEST, "Notification", "Stop", "SessionEnd")
SUBAGENT_EVENTS = ("SubagentStart", "SubagentStop")
# What these print may be added to the model's context.
_SPEAKING_EVENTS = ("SessionStart", "UserPromptSubmit")
_DENIALS = {
    "tool": "The user denied this request.",
    "question": "The user chose not to answer.",
    "plan": "The user did not approve this plan. Keep planning.",
}

_KINDS = {
    "UserPromptSubmit": Kind.TURN_STARTED,
    "Interrupt": Kind.INTERRUPTED,
    "SessionEnd": Kind.CLOSED,
    "SubagentStart": Kind.SUBAGENT_STARTED,
    "SubagentStop": Kind.SUBAGENT_ENDED,
}
_CALL_KINDS = {
    "PreToolUse": Kind.CALL_MADE,
    "PostToolUse": Kind.CALL_ENDED,
    "PostToolUseFailure": Kind.CALL_ENDED,
}
# `idle_prompt` is left out: it follows every finished turn.
_DIALOG_NOTICES = {
    "permission_prompt": "permission prompt",
    "elicitation_dialog": "input needed",
    "agent_needs_input": "input needed",
}


class DialectAgent(HookFileAgent):
    events: tuple[str, ...] = ()
    handler_extras: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    prompt = Prompt.HIDDEN
    tools = Tools()
    # What its hook takes: further answers, questions and plans, and its own suggestions sent back.
    offers = frozenset({Offer.REASON})
    answers: tuple[type, ...] = ()
    takes_grants = False
    matchers: ClassVar[Mapping[str, str]] = {}  # by event
    longest_hold = math.inf
    timeout_key = "timeout"
    timeout_units = 1  # in a second
    neutral = ""  # for an agent that takes silence for an error
    other_folder_name = ""  # another edition's, used when it alone exists
    # Arguments with which nobody is there to ask, and with which another program shows the session.
    headless_flags: tuple[str, ...] = ()
    embedding_flags: tuple[str, ...] = ()
    is_app = False  # it has a window of its own, never a pane
    ends_silently = False  # no hook tells of an interrupt
    marks_starts = True  # a hook or a file tells when an approved command starts

    def folder(self) -> Path:
        usual, other = super().folder(), Path.home() / self.other_folder_name
        may_move = self.other_folder_name and usual == Path.home() / self.folder_name
        return other if may_move and not usual.is_dir() and other.is_dir() else usual

    def concern(self, ours: Sequence[Placed]) -> Concern | None:
        if self.settings().get("disableAllHooks") is True:
            return Concern("hooks disabled", '"disableAllHooks" in this file turns every hook off.')
        return None

    def known_events(self) -> tuple[str, ...]:
        return self.events

    def required_events(self, mode: Mode) -> tuple[str, ...]:
        return self.events + (GATE,) * (mode is Mode.GATE)

    def entries(self, launcher: Path, mode: Mode) -> dict[str, list[dict[str, Any]]]:
        groups = {
            event: [self._group(launcher, event, self.matchers.get(event, ""), asks=event == REQUEST)]
            for event in self.known_events()
        }
        if mode is Mode.GATE:
            groups.setdefault(GATE, []).append(
                self._group(launcher, GATE, "|".join(self.tools.shell), asks=True)
            )
        return groups

    def _group(self, launcher: Path, event: str, matcher: str, *, asks: bool) -> dict[str, Any]:
        neutral = "" if event in _SPEAKING_EVENTS else self.neutral
        handler = {
            "type": "command",
            "command": entry.command(launcher, self.name, event, asks=asks, neutral=neutral),
            self.timeout_key: (entry.REQUEST_TIMEOUT if asks else entry.STATUS_TIMEOUT) * self.timeout_units,
            **self.handler_extras.get(event, {}),
        }
        return {"matcher": matcher, "hooks": [handler]} if matcher else {"hooks": [handler]}

    def translate(self, hook: HookCall, payload: Json) -> Json:
        """The payload as Claude Code would have put it."""
        return payload

    def decode(self, hook: HookCall, payload: Json) -> tuple[Report, Ask | None] | None:
        payload = self.translate(hook, payload)
        session_id = text(payload, "session_id")
        if not session_id:
            return None
        report = Report(SessionKey(self.name, session_id), hook.at, Source.HOOK, self._facts(hook, payload))
        report.events.extend(self._events(hook, payload))
        self.locate(hook, report)
        return report, self._ask(hook, payload) if hook.asks and hook.event in (REQUEST, GATE) else None

    def locate(self, hook: HookCall, report: Report) -> None:
        super().locate(hook, report)
        if self.is_app or self.runs_with(hook, self.headless_flags + self.embedding_flags):
            report.facts.pane = None  # inherited from whatever started it

    def runs_with(self, hook: HookCall, flags: tuple[str, ...]) -> bool:
        return bool(flags) and process_scan.has_option(self.caller(hook), *flags)

    def infer(self, calls: Sequence[Event], facts: Facts, now: float) -> Iterable[Event]:
        if facts.process is None or self.marks_starts:
            return ()
        # Where hooks tell of calls, no transcript records how they end.
        may_be_over = self.ends_silently and GATE in self.events
        return child_processes.infer(calls, facts.process, now, self.tools.shell, may_be_over=may_be_over)

    def _facts(self, hook: HookCall, payload: Json) -> Facts:
        # A subagent's folder, transcript and model are not its parent's.
        if text(payload, "agent_id"):
            return Facts()
        window = jsonio.number(jsonio.table(payload, "context_window"), "context_window_size")
        return Facts(
            cwd=text(payload, "cwd") or None,
            transcript=text(payload, "transcript_path") or None,
            model=text(payload, "model") or None,
            mode=text(payload, "permission_mode") or None,
            context_window=int(window) or None,
        )

    def _events(self, hook: HookCall, payload: Json) -> Iterator[Event]:
        name, subagent = hook.event, text(payload, "agent_id")

        def event(kind: Kind, **more: Any) -> Event:
            return Event(kind, hook.at, Source.HOOK, subagent, **more)

        reply = text(payload, "last_assistant_message")
        if name == "UserPromptSubmit" and self.ends_silently:
            # Whatever the last turn left open, a prompt of the agent's too, is over.
            yield replace(event(Kind.INTERRUPTED), at=math.nextafter(hook.at, 0))
        if name in _KINDS:
            yield event(_KINDS[name])
        elif name in _CALL_KINDS:
            tool, tool_input = text(payload, "tool_name"), jsonio.table(payload, "tool_input")
            yield event(
                _CALL_KINDS[name], call=self.tools.call(text(payload, "tool_use_id"), tool, tool_input)
            )
        elif name == "SessionStart" and text(payload, "source") != "compact":
            yield event(Kind.OPENED)
        elif name == "Stop":
            busy = any(
                text(task, "status") == "running" for task in jsonio.tables(payload, "background_tasks")
            )
            yield event(Kind.REPLIED, text=reply, question=ends_with_question(reply), background=busy)
        elif name == "StopFailure":
            yield event(Kind.FAILED, text=reply or text(payload, "error"))
        elif name == "Notification" and (label := _DIALOG_NOTICES.get(text(payload, "notification_type"))):
            yield event(Kind.PROMPT_SHOWN, label=label)

    def _ask(self, hook: HookCall, payload: Json) -> Ask | None:
        tool, given = text(payload, "tool_name"), payload.get("tool_input")
        if not tool:
            return None
        tool_input = given if isinstance(given, dict) else {} if given is None else {"input": given}
        action, cwd = self.tools.action(tool, tool_input), text(payload, "cwd")
        if isinstance(action, Questions | Plan) and not isinstance(action, self.answers):
            action = Dialog()
        if isinstance(action, Questions) and _has_twins(action):
            action = Dialog()
        ask = Ask(
            call=self.tools.call(text(payload, "tool_use_id"), tool, tool_input, cwd),
            action=action,
            input=tool_input,
            prompt=self.prompt_for(hook, payload),
            cwd=self.tools.folder(tool, tool_input, cwd),
            subagent=text(payload, "agent_id"),
            subagent_name=text(payload, "agent_type"),
        )
        if hook.event == GATE:
            held = ask.prompt is not Prompt.NONE
            gated = replace(ask, prompt=self.gate_prompt(payload) if held else Prompt.NONE, at_gate=True)
            return gated if isinstance(action, Shell) else None
        return replace(
            ask,
            traceless=self.is_traceless(tool, payload),
            offers=self.offers - _unsuited(action),
            grant=grants.read(jsonio.tables(payload, "permission_suggestions"))
            if self.takes_grants
            else None,
            forced=self.is_forced(payload),
            longest_hold=self.longest_hold,
        )

    def prompt_for(self, hook: HookCall, payload: Json) -> Prompt:
        if self.runs_with(hook, self.embedding_flags):
            return Prompt.HIDDEN
        return Prompt.NONE if self.runs_with(hook, self.headless_flags) else self.prompt

    def gate_prompt(self, payload: Json) -> Prompt:
        # In this mode, asking is a denial.
        return Prompt.SOFT_GATE if text(payload, "permission_mode") == "dontAsk" else Prompt.GATE

    def is_traceless(self, tool: str, payload: Json) -> bool:
        return False

    def is_forced(self, payload: Json) -> bool:
        return False

    def encode(self, ask: Ask, decision: Decision) -> bytes:
        reason = denial(ask, decision)
        if ask.at_gate:
            # The gate only objects: an explicit allow here would skip the agent's own rules.
            return b"" if decision.allow else _gate_output("deny", reason)
        verdict: dict[str, object] = {"behavior": "deny", "message": reason}
        if decision.allow:
            verdict = {"behavior": "allow", **_updates(ask, decision)}
        elif decision.stop:
            verdict["interrupt"] = True
        return jsonio.dumps({"hookSpecificOutput": {"hookEventName": REQUEST, "decision": verdict}})

    def encode_asking(self, ask: Ask) -> bytes:
        return _gate_output("ask", "Sayso's gate got no answer.")


def denial(ask: Ask, decision: Decision) -> str:
    """What the model is told."""
    return decision.reason or _DENIALS[kind_of(ask.action)]


def _has_twins(asked: Questions) -> bool:
    """Answers go by a question's text, so one of two that read the same would be lost."""
    return len({question.text for question in asked.questions}) < len(asked.questions)


def _unsuited(action: Action) -> set[Offer]:
    only_for = {Offer.EDIT: Shell, Offer.ACCEPT_EDITS: Plan}
    return {offer for offer, kind in only_for.items() if not isinstance(action, kind)}


def _gate_output(verdict: str, reason: str) -> bytes:
    output = {"hookEventName": GATE, "permissionDecision": verdict, "permissionDecisionReason": reason}
    return jsonio.dumps({"hookSpecificOutput": output})


def _updates(ask: Ask, decision: Decision) -> dict[str, object]:
    updates: dict[str, object] = {}
    # Without its input sent back, the answer to a question or a plan is ignored.
    if isinstance(ask.action, Questions):
        given = zip(ask.action.questions, decision.answers, strict=True)
        answers = {question.text: ", ".join(chosen) for question, chosen in given if chosen}
        updates["updatedInput"] = {**ask.input, "answers": answers}
    elif isinstance(ask.action, Plan):
        updates["updatedInput"] = ask.input
    elif decision.command is not None:
        updates["updatedInput"] = {**ask.input, "command": decision.command}
    if decision.accept_edits:
        updates["updatedPermissions"] = [{"type": "setMode", "mode": "acceptEdits", "destination": "session"}]
    elif decision.grant and ask.grant:
        updates["updatedPermissions"] = ask.grant.data
    return updates
