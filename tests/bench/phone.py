"""From a tap on a phone to the agent going on, through a real ntfy server on loopback."""

import statistics
import time
from contextlib import closing

from tests.bench.figures import Figure
from tests.support.fake_agent import FakeAgent, enable
from tests.support.phone import Phone, service_named, wait_working
from tests.support.sayso import Sayso

TAPS = 25


def run():
    enable("claude")
    with service_named("ntfy") as service, closing(Sayso()) as sayso, closing(FakeAgent()) as agent:
        phone = Phone("ntfy", service)
        phone.pair()
        sayso.serve(watched=False)
        wait_working()
        times = []
        for number in range(TAPS):
            hook = agent.ask(f"make-{number}-now")
            message = phone.wait_for(f"make-{number}-now", button="Allow")
            started = time.perf_counter()
            service.tap(message, message.buttons["Allow"])
            assert hook.decision() == {"behavior": "allow"}
            times.append((time.perf_counter() - started) * 1000)
        yield Figure("Tap to hook exit", statistics.median(times), 0, "ms", 300, False)
        yield Figure("Tap to hook exit, the slowest", max(times), 0, "ms", 300, False)
