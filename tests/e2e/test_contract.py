"""What every agent's adapter must do, through what it installs. Its row is in agent_contracts.py."""

import contextlib
import json
import re
import shlex
import shutil
import signal
from pathlib import Path

import pytest

from sayso.agents import AGENTS
from sayso.agents.base import Ability, Agent, HookCall
from sayso.client import blocking
from sayso.core.actions import kind_of
from sayso.core.modes import Mode
from sayso.protocol.wire import UserError
from sayso.setup import hook_setup
from sayso.storage import paths
from sayso.storage.site import site
from tests.support.agent_contracts import CONTRACTS, SESSION
from tests.support.fake_agent import Hook, enable
from tests.support.stand_in import stand_in
from tests.support.waiting import until

ANSWERS = {
    "allow": ("allow", {}),
    "deny": ("deny", {}),
    "reason": ("deny", {"reason": "Use ninja"}),
    "stop": ("deny", {"stop": True}),
    "grant": ("allow", {"grant": True}),
    "command": ("allow", {"command": "make less"}),
    "accept_edits": ("allow", {"accept_edits": True}),
}
BAD_PAYLOADS = (b"", b"\xff{]", b"[]", b'{"session_id": 5, "sessionId": [], "conversationId": {}}')
NOVELTY = {"a_field_of_next_year": {"type": ["deny", None]}}
# Calls the client in an installed plugin. Its own tests put the rest of it in a stand-in host.
CALL_THE_CLIENT = """
{
  const [event, role] = process.argv.slice(2);
  let payload = (await import("node:fs")).readFileSync(0, "utf8");
  try { payload = JSON.parse(payload); } catch {}
  if (role === "tell") sayso.tell(event, payload), setTimeout(() => {}, 100);
  const reply = role === "ask" && (await sayso.ask(event, payload, undefined, { awaited: true }));
  if (reply) console.log(JSON.stringify(reply));
}
"""


@pytest.fixture(params=AGENTS)
def agent(request):
    return AGENTS[request.param]


@pytest.fixture
def voice(agent):
    assert agent.name in CONTRACTS, f"give {agent.name} a row in tests/support/agent_contracts.py"
    return CONTRACTS[agent.name]


class Caller:
    """Runs what is installed for an agent, as that agent would."""

    def __init__(self, agent, voice, mode, pid):
        self.voice, self.hooks = voice, []
        planned = hook_setup.plan(agent, mode)
        hook_setup.apply(planned)
        commands = agent.inspect(planned.path, mode, site()).commands
        self.is_plugin = not commands
        self.entries = {
            re.search(rf" {agent.name} (\S+) (tell|ask) ", command).groups(): command.replace("$PPID", pid)
            for command in commands
        }
        if self.is_plugin:
            node = shutil.which("node") or pytest.skip("Node is not installed")
            (plugin,) = (each.path for each in planned.edits.changes if each.path.suffix in (".js", ".mjs"))
            host = Path.home() / "host.mjs"
            host.write_text(plugin.read_text() + CALL_THE_CLIENT)
            calls = [(voice.news[0], "tell"), *((event, "ask") for event, _ in voice.requests.values())]
            self.entries = {call: shlex.join([node, str(host), *call]) for call in calls}

    def run(self, command, payload):
        self.hooks.append(
            Hook(command, payload if isinstance(payload, bytes) else json.dumps(payload).encode(), {})
        )
        return self.hooks[-1]

    def ask(self, kind, **more):
        """Returns the hook, and its card if it gets one. No two share a session."""
        event, payload = self.voice.requests[kind]
        session = f"session-{len(self.hooks)}"
        payload = json.loads(json.dumps(payload | more).replace(f'"{SESSION}"', f'"{session}"'))
        hook = self.run(self.entries[event, "ask"], payload)

        def cards():
            return [card for card in blocking.call("status")["requests"] if card["session_id"] == session]

        until(lambda: not hook.waiting or cards())
        return hook, next(iter(cards()), None)

    def expect_no_decision(self, payload=None):
        """From every entry. `Hook.output` checks for exit 0 and nothing on stderr."""
        usual = dict([self.voice.news, *self.voice.requests.values()])
        running = [
            (event, self.run(command, usual.get(event, self.voice.news[1]) if payload is None else payload))
            for (event, _), command in self.entries.items()
        ]
        for event, hook in running:
            assert hook.output() == self.voice.neutral(event), event


@pytest.fixture
def install(agent, voice):
    """Turns the agent on, by default in the mode with the most entries."""
    made = []
    with stand_in() as process:

        def make(mode=agent.modes[-1]):
            made.append(Caller(agent, voice, mode, str(process.pid)))
            return made[-1]

        yield make
        for hook in (hook for caller in made for hook in caller.hooks if hook.waiting):
            hook.process.kill()
            hook.process.communicate()


def decode(agent, event, payload, *, asks=False):
    return agent.decode(HookCall(agent.name, event, asks, 0, 1.0, {}), payload)


def test_no_row_is_left_over():
    assert CONTRACTS.keys() <= AGENTS.keys()


@pytest.mark.parametrize("start", ["no file", "the user's file"])
def test_every_mode_is_installed_and_removed_without_a_trace(agent, voice, start):
    file, before = agent.settings_file(), None
    if start != "no file":
        # A plugin has a file of its own, beside the user's plugins.
        file, before = (file, voice.theirs) if voice.theirs else (file.with_stem("mine"), b"// say done\n")
        file.parent.mkdir(parents=True)
        file.write_bytes(before)
    for mode in (*agent.modes, agent.modes[0]):
        enable(agent.name, mode)
        concern = agent.inspect(agent.settings_file(), mode, site()).concern
        assert concern is None or concern.status == "needs trust"
        assert not hook_setup.plan(agent, mode).edits.changed
        assert before is None or b"say done" in file.read_bytes()
    enable(agent.name, Mode.OFF)
    assert agent.inspect(agent.settings_file(), Mode.OFF, site()) is None
    if before is None:
        assert not agent.folder().exists()
    else:
        assert {path: path.read_bytes() for path in agent.folder().rglob("*") if path.is_file()} == {
            file: before
        }


def test_with_no_hub_or_no_launcher_there_is_no_decision(install):
    caller = install()
    caller.expect_no_decision()
    paths.launcher().unlink()
    caller.expect_no_decision()


def test_with_a_bad_payload_or_a_killed_hub_there_is_no_decision(install, voice, sayso):
    caller = install()
    sayso.serve()
    for payload in BAD_PAYLOADS:
        caller.expect_no_decision(payload)
    assert sayso.sessions() == []
    waiting = [(voice.requests[kind][0], *caller.ask(kind)) for kind in list(voice.takes)[-1:]]
    assert "fault" not in sayso.stop(signal.SIGKILL)
    for event, hook, card in waiting:
        assert card
        assert hook.output() == voice.neutral(event)
    caller.expect_no_decision()  # its socket is still there


def answered(caller, kind, op, fields, **more):
    """The hook's output for an answer, and whether the hub took that answer."""
    hook, card = caller.ask(kind, **more)
    chosen = {"answers": [["Red"]]} if kind == "question" else {}
    if card:
        with contextlib.suppress(UserError):
            blocking.call(op, id=card["id"], **chosen, **fields)
            return hook.output(), True
        blocking.call("deny", id=card["id"])  # a refusal leaves it open
    return hook.output(), False


def test_only_the_offered_answers_are_taken_and_each_means_what_it_says(install, voice, sayso):
    caller = install()
    if voice.requests:
        sayso.serve()
    assert {event for event, role in caller.entries if role == "ask"} == {
        event for event, _ in voice.requests.values()
    }
    for kind, (event, _) in voice.requests.items():
        neutral = voice.neutral(event)
        if kind not in voice.takes:
            assert answered(caller, kind, "allow", {}) == (neutral, False), kind
            continue
        plain, taken = {}, set()
        for name, (op, fields) in ANSWERS.items():
            output, accepted = answered(caller, kind, op, fields)
            if not accepted or (fields and output == plain[op]):
                continue
            taken.add(name)
            plain.setdefault(op, output)
            if (kind, op) == ("gate", "allow"):
                assert output == neutral, "an allow at the gate would override the agent's own rules"
            else:
                assert voice.verdict(output) == op, (kind, name)
            assert all(words in json.dumps(output) for words in fields.values() if isinstance(words, str))
        assert taken == set(voice.takes[kind].split()), kind
        assert answered(caller, kind, "allow", {}, **NOVELTY) == (plain["allow"], True)
        released, _ = answered(caller, kind, "release", {})
        assert released == neutral or (kind, voice.verdict(released)) == ("gate", "ask")


def test_a_card_offers_just_what_is_taken(agent, voice):
    names = {"edit": "command"}
    for kind, takes in voice.takes.items():
        _, ask = decode(agent, *voice.requests[kind], asks=True)
        offered = {"allow", *(names.get(offer, offer) for offer in ask.offers), *["deny"] * ask.can_deny}
        assert offered | ({"grant"} if ask.grant else set()) == set(takes.split()), kind
        assert ask.at_gate == (kind == "gate")


def test_watching_holds_nothing_and_an_unknown_event_is_harmless(install, agent, voice, sayso):
    caller = install(Mode.WATCH)
    sayso.serve()
    event, payload = voice.news
    entry = caller.entries[event, "tell"]
    for role in ("tell", "ask"):
        unknown = entry.replace(f" {event} tell", f" NextYearsEvent {role}")
        assert caller.run(unknown, payload).output() == voice.neutral(event)
    for kind, (asking, _) in voice.requests.items():
        if (asking, "ask") in caller.entries:
            assert answered(caller, kind, "allow", {}) == (voice.neutral(asking), False)
    # Only the hub's count shows a call from a plugin whose host has gone.
    heard = blocking.call("counts")["heard"]
    assert caller.run(entry, payload | NOVELTY).output() == voice.neutral(event)
    if not caller.is_plugin:
        until(
            lambda: SESSION in [row["session_id"] for row in sayso.sessions() if row["agent"] == agent.name]
        )
    until(lambda: blocking.call("counts")["heard"] > heard)


def test_unknown_events_and_fields_say_nothing(agent, voice):
    report, _ = decode(agent, *voice.news)
    assert (report.key, bool(report.events)) == ((agent.name, SESSION), True)
    for event, payload in (voice.news, *voice.requests.values()):
        assert decode(agent, event, payload | NOVELTY, asks=True) == decode(agent, event, payload, asks=True)
        report, ask = decode(agent, "NextYearsEvent", payload, asks=True)
        assert (report.events, report.spends, ask) == ([], [], None)
    assert [*agent.spending()({"type": "next_year", **NOVELTY})] in ([], [*agent.spending()({})])


def test_the_declared_modes_and_abilities_are_the_real_ones(agent, voice):
    """`takes` is what the tests above prove of the hooks."""
    channel = voice.channel()
    assert agent.has_channel == bool(channel)
    kinds = {"tool" if kind == "shell" else kind for kind in voice.takes} | {
        kind_of(ask.action) for ask in channel
    }
    answers = {answer for takes in voice.takes.values() for answer in takes.split()}
    modes = {Mode.WATCH: True, Mode.APPROVE: kinds - {"gate"}, Mode.GATE: "gate" in kinds}
    assert agent.modes == tuple(mode for mode, works in modes.items() if works)

    def has(method):
        return getattr(type(agent), method) is not getattr(Agent, method)

    counts = (has("transcripts") and has("spending")) or has("stored_spends")
    abilities = {
        Ability.APPROVALS: "tool" in kinds or ("gate" in kinds and voice.never_asks),
        Ability.ALWAYS: "grant" in answers or any(ask.grant for ask in channel),
        Ability.EDITS: "command" in answers,
        Ability.QUESTIONS: "question" in kinds,
        Ability.PLANS: "plan" in kinds,
        Ability.TOKENS: counts or decode(agent, *voice.news)[0].spends,
    }
    assert set(agent.abilities) == {ability for ability in Ability if abilities[ability]}
