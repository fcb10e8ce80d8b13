"""Which requests get a card."""

import time
from dataclasses import replace

import pytest

from sayso.config.config_file import Config
from sayso.core.actions import Shell
from sayso.core.events import Call, SessionKey
from sayso.core.modes import Mode
from sayso.core.request import Ask, Decision, Ending, Outcome, Prompt, Request
from sayso.hub.requests import risk_assessment, triage
from sayso.hub.requests.rulebook import Rulebook
from sayso.hub.requests.triage import Answer, HandBack, Hold, Pass, Triage
from sayso.policy.rules import Rule
from sayso.storage import paths, rules_file

KEY = SessionKey("claude", "s")
GATE = {"prompt": Prompt.GATE, "at_gate": True}


def request(command, prompt=Prompt.RACING, key=KEY, **more):
    ask = Ask(Call("", "Bash", fingerprint=command), Shell(command), {}, prompt, cwd="/shop", **more)
    return Request("1", key, ask, "/shop", None, 0, 0, *risk_assessment.assess(key, ask, "/shop"))


@pytest.fixture
def desk():
    for effect, prefix in (("allow", "ls"), ("deny", "shutdown")):
        rules_file.add(paths.rules_file(), Rule("", effect, "prefix", prefix), time.time())
    rulebook = Rulebook()
    rulebook.refresh()
    return Triage(rulebook)


def judge(desk, asked, mode=Mode.GATE, gate="all", there=False):
    verdict = desk.judge(
        asked, Config(gate=gate, agents={"claude": mode}), not_hidden="you are in its pane" * there
    )
    return verdict.decision.allow if isinstance(verdict, Answer) else verdict


@pytest.mark.parametrize(
    ("command", "facts", "setting", "expected"),
    [
        ("make", {}, {}, Hold),
        ("ls", {}, {}, True),
        ("shutdown", {}, {}, False),
        ("shutdown", {}, {"mode": Mode.WATCH}, HandBack),
        ("make", {}, {"there": True}, HandBack),
        ("ls", {"forced": True}, {}, Hold),
        ("ls", {"prompt": Prompt.NONE}, {}, HandBack),
        ("shutdown", {"prompt": Prompt.NONE}, {}, False),
        ("make", GATE, {}, Hold),
        ("make", GATE, {"there": True}, Hold),
        ("make", GATE, {"mode": Mode.APPROVE}, Pass),
        ("make", GATE, {"gate": "risky"}, Pass),
        ("rm -rf x", GATE, {"gate": "risky"}, Hold),
        ("ls", GATE, {}, Pass),
        ("shutdown", GATE, {"gate": "risky"}, False),
        ("make", {**GATE, "prompt": Prompt.NONE}, {}, Pass),
    ],
)
def test_the_verdict(desk, command, facts, setting, expected):
    verdict = judge(desk, request(command, **facts), **setting)
    assert verdict is expected or type(verdict) is expected


@pytest.fixture
def passed(desk):
    ending = Ending(request("make", **GATE), Outcome.ALLOWED, "key", decision=Decision(True))
    desk.note(ending)
    return ending


def test_a_yes_at_the_gate_carries_over_once_and_only_to_that_call(desk, passed):
    for other in (
        request("make x"),
        request("make", subagent="a"),
        request("make", key=KEY._replace(id="t")),
    ):
        assert judge(desk, other) == Hold()
    assert judge(desk, request("make")) == Pass(passed)
    assert judge(desk, request("make")) == Hold()


def test_a_yes_at_the_gate_does_not_pass_the_next_gate(desk, passed):
    assert judge(desk, request("make", **GATE)) == Hold()
    assert judge(desk, request("make")) == Hold()


def test_a_yes_at_the_gate_goes_stale(desk, passed, monkeypatch):
    monkeypatch.setattr(triage, "_CARRIES_OVER_FOR", 0)
    assert judge(desk, request("make")) == Hold()


def test_after_no_answer_at_the_gate_the_agent_asks_and_sayso_does_not(desk, passed):
    desk.note(replace(passed, outcome=Outcome.EXPIRED, by="timer", decision=None))
    assert judge(desk, request("make")) == Pass()
