"""What the screens cost while idle, and how quickly they act."""

import statistics
import subprocess
import sys
import time
from contextlib import ExitStack, closing

from sayso.ui.key_guard import ATTENTION
from tests.bench.figures import Figure, medians
from tests.bench.terminal import EMPTY_APP, Terminal, idle_agents, time_key
from tests.support.fake_agent import enable
from tests.support.sayso import PROGRAM

IDLE_FOR = 60
CARDS = 25
READING = 1.0


def first_frame(*command):
    with closing(Terminal(*command)) as terminal:
        started = time.perf_counter()
        terminal.wait_for("quit")
        return (time.perf_counter() - started) * 1000


def run():
    enable("claude")
    with ExitStack() as stack:
        agent = idle_agents(stack, 8)[0]
        frames = [(first_frame(), first_frame(EMPTY_APP)) for _ in range(15)]
        yield Figure(
            "First frame / an empty Textual app",
            *map(statistics.median, zip(*frames, strict=True)),
            "ms",
            1.5,
        )

        sayso, empty = (stack.enter_context(closing(each)) for each in (Terminal(), Terminal(EMPTY_APP)))
        sayso.wait_for("p7")
        time.sleep(12)  # the first notices go away
        empty_cpu_before = empty.cpu_seconds()
        cpu, written = sayso.rates(IDLE_FOR)
        empty_cpu = (empty.cpu_seconds() - empty_cpu_before) / IDLE_FOR * 100
        yield Figure("Idle, 8 sessions: CPU - an empty Textual app", cpu, empty_cpu, "%", 0.3, ratio=False)
        yield Figure("Idle: memory / an empty Textual app", sayso.megabytes(), empty.megabytes(), "MB", 1.6)
        yield Figure("Idle: output", written, 0, "B/s", 50, False)

        def through(*command):
            return lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

        plain = through(sys.executable, "-c", "import json, socket")
        times = medians(100, through(PROGRAM, "status", "--tmux"), plain)
        yield Figure("status --tmux / import json, socket", *times, "ms", 2.5)

        shown, answered = [], []
        for number in range(CARDS):
            sayso.forget()
            started = time.perf_counter()
            hook = agent.ask(f"make-{number}-now")
            sayso.wait_for(f"make-{number}-now")
            shown.append((time.perf_counter() - started) * 1000)
            time.sleep(READING)
            if number == 0:
                yield Figure("A card counting down: output", sayso.rates(20)[1], 0, "B/s", 300, False)
            answered.append(time_key(sayso, "y", hook))
            time.sleep(READING)
        yield Figure("Hook start to card on screen", statistics.median(shown), 0, "ms", 100, False)
        yield Figure(
            "Key to hook exit, working through cards", statistics.median(answered), 0, "ms", 30, False
        )
        answered = []
        for _ in range(5):
            hook = agent.ask()
            time.sleep(ATTENTION + 1)
            answered.append(time_key(sayso, "y", hook))
        yield Figure(
            "Key to hook exit, the first after a pause", statistics.median(answered), 0, "ms", 30, False
        )
