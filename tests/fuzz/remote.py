"""Another host's snapshot is refused whole, or joins the board without passing for anything of ours."""

import json
from dataclasses import replace

from sayso.alerts import alert_text
from sayso.alerts.remote import RemoteAlerts
from sayso.core import durations, jsonio, typed_json
from sayso.core.events import Source
from sayso.core.request import Offer, Outcome, Prompt
from sayso.core.risk_label import Risk
from sayso.core.states import State
from sayso.protocol import merging
from sayso.protocol.alerts import ActiveAlert, Alert, AlertEvent, AlertState, Burst
from sayso.protocol.quota import QuotaWindow
from sayso.protocol.snapshot import (
    Delivery,
    EndingView,
    HostView,
    MessageView,
    Notice,
    RequestView,
    SessionView,
    Snapshot,
)
from tests.fuzz.adapters import assert_travels

_HOST = "far"
_ALERT = Alert(
    AlertEvent.PERMISSION, "claude", "here", "s1", "shop", "/shop", "%1", "/t", "r1", ("delete",), "rm"
)
_QUOTA = Alert(AlertEvent.QUOTA, "claude", "here", window="5-hour", used_percent=91.0, resets_at=2e9)
_OURS = Snapshot(
    sessions=(
        SessionView(
            *("claude", "s1", State.WAITING, Source.HOOK, 1.7e9, "/shop", "shop", 42, 1.6e9, "%1", "Build"),
            *("default", "Bash: make", True, 1, False, False, 0, True),
        ),
    ),
    requests=(
        RequestView(
            *("r1", "claude", "s1", "shop", "/shop", "tool", "Bash", "make", "", Prompt.RACING, 90.0, 690.0),
            *(False, (Risk("delete", "it deletes"),), (Offer.DENY,)),
        ),
    ),
    endings=(EndingView("r0", Outcome.ALLOWED, "key", ""),),
    notices=(Notice(80.0, "Hello"),),
    last_hook={"claude": 1.7e9},
    wait=600.0,
    messages=(MessageView("m1", "claude:s1", "Go on", Delivery.QUEUED),),
    hosts=(HostView("other"),),
    alerts=AlertState(
        200.0,
        (Burst("b1", 95.0, (_ALERT,)),),
        (ActiveAlert("n1", 99.0, True, _ALERT), ActiveAlert("n2", 99.0, False, _QUOTA)),
    ),
    quota=(QuotaWindow("claude", "5-hour", 91.0, 2e9),),
    wall=1.7e9,
    monotonic=100.0,
)
_SENT = json.loads(jsonio.dumps(_OURS))


def make(chance):
    return (chance.json(_SENT),)


def check(line):
    try:
        theirs = typed_json.build(Snapshot, jsonio.loads(line))
    except ValueError:
        return "refused"
    moved = merging.from_host(
        theirs, _HOST, merging.ClockOffset(_OURS.wall - theirs.wall, _OURS.monotonic - theirs.monotonic)
    )
    for part in (moved, merging.cut_off(moved, "the link is down")):
        merged = merging.merge(_OURS, [part])
        assert_travels(merged)
        assert [row for row in merged.sessions if not row.key.startswith(f"{_HOST}:")] == [*_OURS.sessions]
        for name in ("requests", "endings", "messages"):
            unmarked = (each for each in getattr(merged, name) if not each.id.startswith(f"{_HOST}:"))
            assert tuple(unmarked) == getattr(_OURS, name)
        assert replace(merged, sessions=(), requests=(), endings=(), notices=(), messages=()) == replace(
            _OURS, sessions=(), requests=(), endings=(), notices=(), messages=()
        )
        assert merged.state in State
        assert all(durations.age(merged.wall - row.since) for row in merged.sessions)
    assert merged.requests == _OURS.requests
    remote_alerts = RemoteAlerts()
    remote_alerts.ingest(_HOST, theirs, _OURS.monotonic)
    for pending in remote_alerts.pending_on([_HOST]):
        assert (pending.alert.machine, pending.alert.pane, pending.alert.tmux) == (_HOST, None, None)
        assert str(alert_text.message([pending.alert], details=True)).isprintable()
    return "merged"
