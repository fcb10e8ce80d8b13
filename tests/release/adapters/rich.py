"""Adapters written for the first release. Between them they use all that its manual shows.

Their imports and names stay as they are, whatever today's code calls these things.
"""

import json
import time
from dataclasses import replace

from sayso.agents.base import Ability, Presence, timestamp, transcripts_under
from sayso.agents.dialect import DialectAgent
from sayso.agents.flat_file import FlatFileAgent
from sayso.agents.hook_file import HookFileAgent
from sayso.agents.plugin import PluginAgent
from sayso.agents.tools import Tools
from sayso.core.actions import Questions
from sayso.core.events import Event, Facts, Kind, Report, SessionKey, Source
from sayso.core.jsonio import table, text
from sayso.core.modes import Mode
from sayso.core.request import Ask, Offer, Prompt
from sayso.core.usage import Spend, Tokens
from sayso.install.hook_entries import Layout


class Dialect(DialectAgent):
    name = command = "dialect"
    title = "Dialect"
    folder_name = ".dialect"
    folder_variable = "DIALECT_HOME"
    settings_name = "config.json"
    layout = Layout(root=("automation", "hooks"), defaults={("automation", "enabled"): True})
    tested_with = "1.0"
    modes = (Mode.WATCH, Mode.APPROVE)
    abilities = (Ability.APPROVALS, Ability.ALWAYS, Ability.EDITS, Ability.QUESTIONS)
    events = ("UserPromptSubmit", "PermissionRequest", "Stop")
    tools = Tools(shell=("run",), edit=("patch",), question=("inquire",))
    prompt = Prompt.RACING
    offers = frozenset({Offer.REASON, Offer.EDIT})
    answers = (Questions,)
    takes_grants = True
    timeout_key = "timeoutMs"
    timeout_units = 1000
    neutral = "{}"

    def translate(self, hook, payload):
        return {**payload, "session_id": payload.get("thread")}

    def encode(self, ask, decision):
        return json.dumps({"verdict": json.loads(super().encode(ask, decision))}).encode()


class _OwnShape:
    modes = (Mode.WATCH,)

    def required_events(self, mode):
        return ("begin",)

    def handler(self, launcher):
        return {"command": f'/bin/sh {launcher} {self.name} begin tell "$PPID" 2>/dev/null || true'}

    def decode(self, hook, payload):
        report = Report(SessionKey(self.name, text(payload, "thread")), hook.at, Source.HOOK)
        report.events.append(Event(Kind.PROMPTED, hook.at, Source.HOOK))
        report.spends.append(Spend("turn-1", hook.at, "/shop", Tokens(input=1, cached=2, output=3)))
        self.locate(hook, report)
        return report, None


class Grouped(_OwnShape, HookFileAgent):
    name = title = "grouped"
    folder_name = ".grouped"

    def entries(self, launcher, mode):
        return {"begin": [{"hooks": [self.handler(launcher)]}]}


class Flat(_OwnShape, FlatFileAgent):
    name = title = "flat"
    folder_name = ".flat"

    def entries(self, launcher, mode):
        return {"begin": [self.handler(launcher)]}


class Plugged(PluginAgent):
    name = title = "plugged"
    folder_name = ".plugged"
    settings_name = "plugins/sayso.js"
    modes = (Mode.WATCH, Mode.GATE)
    tools = Tools(shell=("run",))

    def translate(self, tool_input):
        return {"command": tool_input.get("line")}

    def read_request(self, payload):
        made = table(payload, "call")
        tool, given = text(made, "tool"), table(made, "input")
        action = self.tools.action(tool, self.translate(given))
        return Ask(self.call(text(made, "id"), tool, given), action, given, Prompt.GATE, at_gate=True)

    def encode(self, ask, decision):
        return b"" if decision.allow else b'{"block": true}'


class Served(Flat):
    """It has a service of its own."""

    name = title = "served"
    folder_name = ".served"
    modes = (Mode.WATCH, Mode.APPROVE)
    has_channel = True

    async def run_channel(self, port):
        key, now = SessionKey(self.name, "served-session"), time.time()
        busy = Event(Kind.PULSE_BUSY, now, Source.HEARTBEAT)
        report = Report(key, now, Source.CHANNEL, Facts(cwd="/shop"), [busy])
        port.hear(report)
        await port.until(lambda: key in port.sessions() and (self.folder() / "ask").exists())

        async def deliver(message):
            port.notice(f"Served got {message}")

        tools, given = Tools(), {"command": "make served"}
        ask = Ask(tools.call("call-1", "Bash", given), tools.action("Bash", given), given, Prompt.RACING)
        with port.inbox(key, deliver):
            decision = await port.ask(replace(report, at=time.time(), events=[]), ask)
        port.notice(f"Served in {port.mode} mode: allowed is {decision.allow}")


class _Finder:
    def __init__(self, agent):
        self._agent = agent

    def find(self):
        found = []
        for path in self._agent.transcripts():
            key, facts = SessionKey(self._agent.name, path.stem), Facts(transcript=str(path))
            found.append(Presence(Report(key, time.time(), Source.PROCESS, facts)))
        return found


class Logged(Flat):
    """It keeps transcripts."""

    name = title = "logged"
    folder_name = ".logged"
    abilities = (Ability.TOKENS,)

    def finder(self):
        return _Finder(self)

    def transcripts(self):
        return transcripts_under(self.folder())

    def read_record(self, record):
        yield Facts(title=text(record, "title"))
        yield Event(Kind.PROMPTED, timestamp(text(record, "time")), Source.TRANSCRIPT)

    def spending(self):
        def read(record):
            yield Spend("message-1", timestamp(text(record, "time")), "/shop", Tokens(*record["usage"]))

        return read
