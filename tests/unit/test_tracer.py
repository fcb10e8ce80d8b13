"""What a trace leaves out."""

import pytest

from sayso.core.events import Call, Event, Kind, Report, Source
from sayso.hub.tracer import Tracer
from tests.support.story import KEY

pytestmark = pytest.mark.anyio


def report(kind, source, call_id=""):
    return Report(KEY, 0, source, events=[Event(kind, 0, source, call=Call(call_id))])


async def test_what_each_poll_infers_again_is_shown_once():
    tracer = Tracer()
    with tracer.subscribe(content=False) as subscription:
        for call_id in ("1", "1", "2", "1"):
            tracer.on_report(report(Kind.PROMPT_SHOWN, Source.PROCESS, call_id))
        tracer.on_report(report(Kind.HEARTBEAT_IDLE, Source.HEARTBEAT))
        entries = subscription.entries()
        texts = [(await anext(entries)).text for _ in range(3)]
    assert texts == ["prompt shown, from process", "prompt shown, from process", "heartbeat idle"]


async def test_a_trace_that_falls_behind_is_told_how_much_it_missed():
    tracer = Tracer()
    with tracer.subscribe(content=False) as subscription:
        for _ in range(2005):
            tracer.on_report(report(Kind.THOUGHT, Source.HOOK))
        entries = subscription.entries()
        last = [await anext(entries) for _ in range(2001)][-1]
    assert (last.step, last.text) == ("skipped", "5 entries came too fast")
