"""How soon a key shows its effect: on a full board, and in a long diff."""

import statistics
import time
from contextlib import ExitStack, closing

from tests.bench.figures import Figure
from tests.bench.terminal import Terminal, idle_agents
from tests.support.changes import repository
from tests.support.scratch import scratch_home

SESSIONS = 50
LINES = 5000
STARTS = 7
KEYS = 30
CURSOR = "▌"
PAUSE = 0.3
SETTLING_IN = 3


def source(factor):
    functions = (
        f"def price_{n}(item):\n    return item.net * {factor}  # {n}\n" for n in range(LINES // 3 + 1)
    )
    return "".join(functions)


def time_until(terminal, key, shown):
    """Milliseconds from a key to this text at the terminal."""
    time.sleep(PAUSE)
    terminal.forget()
    pressed = time.perf_counter()
    terminal.press(key)
    terminal.wait_for(shown)
    return (time.perf_counter() - pressed) * 1000


def started():
    terminal = Terminal()
    terminal.wait_for("p0")
    time.sleep(SETTLING_IN)
    return closing(terminal)


def on_the_board():
    with scratch_home(), ExitStack() as stack:
        idle_agents(stack, SESSIONS)
        sayso = stack.enter_context(started())
        times = [time_until(sayso, "j", CURSOR) for _ in range(KEYS)]
    yield Figure(f"Key to screen, {SESSIONS} sessions", statistics.median(times), 0, "ms", 50, False)


def in_a_diff():
    with scratch_home(), ExitStack() as stack:
        (agent,) = idle_agents(stack, 1)
        # Of each function, one line stays, one is removed and one is added.
        repository(agent.cwd, {"prices.py": source(2)}, {"prices.py": source(3)})
        openings, moves = [], []
        # Each in a new process, since the first opening also loads the screen's code.
        for _ in range(STARTS):
            with started() as sayso:
                openings.append(time_until(sayso, "d", "price_5"))
                time.sleep(1)  # until the colours are drawn
                moves += [time_until(sayso, "j", CURSOR) for _ in range(KEYS // STARTS)]
    yield Figure(f"Key to a {LINES:,}-line diff on screen", statistics.median(openings), 0, "ms", 300, False)
    yield Figure("Key to screen, in that diff", statistics.median(moves), 0, "ms", 50, False)


def run():
    yield from on_the_board()
    yield from in_a_diff()
