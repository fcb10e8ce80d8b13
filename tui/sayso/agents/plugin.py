"""Agents whose plugin is built on session.js, and so reports in Sayso's own words."""

from dataclasses import replace

from sayso.agents.base import HookCall, Site
from sayso.agents.kit.plugin_file import OwnFileAgent, plugin_source
from sayso.agents.kit.session_matching import Claims
from sayso.agents.tools import Tools
from sayso.core.events import Call, Event, Facts, Kind, Process, Report, SessionKey, Source
from sayso.core.jsonio import Json, number, table, text
from sayso.core.modes import Mode
from sayso.core.request import Ask
from sayso.core.text import ends_with_question
from sayso.system import processes

DENIAL = "The user denied this request."
_REQUEST = "request"
_KINDS = {kind.value: kind for kind in Kind}


class PluginAgent(OwnFileAgent):
    tools: Tools

    def __init__(self) -> None:
        self.claims = Claims()

    def content(self, mode: Mode, site: Site) -> bytes:
        return plugin_source(self.name, mode, site, "session")

    def translate(self, tool_input: Json) -> Json:
        """A tool's input, with the field names that `Tools` knows."""
        raise NotImplementedError

    def read_request(self, payload: Json) -> Ask | None:
        raise NotImplementedError

    def call(self, call_id: str, tool: str = "", tool_input: Json | None = None) -> Call:
        """A plugin gives each request an id of its own and tells of its end, so ids alone match them."""
        call = self.tools.call(call_id, tool, self.translate(tool_input or {}))
        return replace(call, fingerprint=call_id, path="")

    def caller(self, hook: HookCall) -> Process | None:
        return processes.identify(hook.pid)

    def decode(self, hook: HookCall, payload: Json) -> tuple[Report, Ask | None] | None:
        session_id = text(payload, "session_id")
        if not session_id:
            return None
        key, sole = SessionKey(self.name, session_id), payload.get("sole") is True
        report = Report(key, hook.at, Source.HOOK, self.facts(payload), sole=sole)
        self.locate(hook, report)
        if payload.get("in_pane") is not True:
            report.facts.pane = None  # inherited from whatever started it
        if report.facts.process:
            self.claims.note(session_id, report.facts.process)
        if kind := _KINDS.get(hook.event):
            report.events.append(self._event(kind, hook.at, payload))
        return report, self.read_request(payload) if hook.asks and hook.event == _REQUEST else None

    def facts(self, payload: Json) -> Facts:
        return Facts(
            cwd=text(payload, "cwd") or None,
            transcript=text(payload, "transcript") or None,
            title=text(payload, "title") or None,
            model=text(payload, "model") or None,
            mode=text(payload, "mode") or None,
            context_used=int(number(payload, "context_used")) or None,
            context_window=int(number(payload, "context_window")) or None,
        )

    def _event(self, kind: Kind, at: float, payload: Json) -> Event:
        subagent, call, said = text(payload, "subagent"), table(payload, "call"), text(payload, "text")
        if kind is Kind.PROMPT_SHOWN:
            # Its id is a request's or a dialog's, which is no call that the board knows.
            return Event(kind, at, Source.HOOK, subagent, label="input needed")
        return Event(
            kind,
            at,
            Source.HOOK,
            subagent,
            self.call(text(call, "id"), text(call, "tool"), table(call, "input")) if call else Call(),
            said,
            question=kind is Kind.REPLIED and ends_with_question(said),
        )
