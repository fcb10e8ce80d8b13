"""The exchange that was recorded with the first release's hub, played against today's."""

import contextlib
import json
import time

import pytest

from tests.release import exchange
from tests.release.comparing import differences, with_unknown_fields

STEPS = json.loads(exchange.FILE.read_text())
_READS = {"status", "counts", "probes", "log", "session", "peer_sessions", "peer_session", "peer_reply"}
_CATCH_UP_TIMEOUT = 10


def _may_repeat(step, reply):
    """A hub may still be working on the step before. Reading again, or after a refusal, changes nothing."""
    return "command" in step and (step["command"]["op"] in _READS or not reply["ok"])


def _check(player, step):
    deadline = time.monotonic() + _CATCH_UP_TIMEOUT
    while True:
        reply = player.play(step)
        found = differences(step["reply"], reply)
        if not found:
            return
        assert _may_repeat(step, reply) and time.monotonic() < deadline, "\n".join([*found, json.dumps(step)])
        time.sleep(0.05)


def _from_a_later_client(step):
    if "hook" in step:
        return {**step, "hook": {**step["hook"], "later": "a=b", "env.LATER": "1"}}
    return {**step, **{key: with_unknown_fields(step[key]) for key in ("command", "watch") if key in step}}


@pytest.mark.parametrize("alter", [dict, _from_a_later_client], ids=["as recorded", "with unknown fields"])
def test_every_reply_holds_what_it_held(alter, sayso, fake):
    agents = {
        "@CLAUDE_PID@": fake("claude", "shop", hooks=False),
        "@PI_PID@": fake("pi", "docs", hooks=False),
    }
    with contextlib.closing(exchange.Player(sayso, agents)) as player:
        for step in STEPS:
            _check(player, alter(step))


def test_the_recording_has_every_operation_and_role(release):
    listed = release.python("-c", "from sayso.hub import commands; print(*commands._ALL)").split()
    assert {step["command"]["op"] for step in STEPS if "command" in step} >= {*listed, "ping"}
    assert {step["hook"]["role"] for step in STEPS if "hook" in step} == {"tell", "ask", "listen"}


@pytest.mark.parametrize(
    "changed",
    [{"state": "blocked"}, {"held": 1.0}, {"held": True}, {"pane": ""}, {"since": 12.5}, {"offers": []}],
    ids=str,
)
def test_the_comparison_notices_a_change(changed):
    old = {"state": "waiting", "held": 1, "pane": None, "since": 1.8e9, "offers": ["deny"]}
    assert not differences(old, {**old, "since": 1.9e9, "added": 1})
    assert differences(old, {**old, **changed})
    assert differences(old, {name: value for name, value in old.items() if name not in changed})
