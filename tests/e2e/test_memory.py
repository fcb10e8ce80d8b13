"""A request's payload is given up when the request ends."""

import psutil
import pytest

from sayso.client import blocking
from tests.support.waiting import until

MEGABYTE = 2**20
WRITES = 8
SIZE = 4 * MEGABYTE


def write(agent, number):
    line = f"line of file {number} ".ljust(63, ".") + "\n"
    content = line * (SIZE // len(line))
    return {"file_path": str(agent.cwd / f"{number}.txt"), "content": content}


def resident(pid):
    return psutil.Process(pid).memory_info().rss / MEGABYTE


def assert_falls_back(pid, before):
    until(lambda: resident(pid) - before < 12, 5, lambda: f"up by {resident(pid) - before:.0f} MB")


@pytest.mark.parametrize("op", ["allow", "release"])
def test_ended_writes_leave_the_hub_as_small_as_it_was(fake, sayso, op):
    agent = fake()
    hub = sayso.serve()
    before = resident(hub.pid)
    for number in range(WRITES):
        agent.ask(tool="Write", tool_input=write(agent, number))
        requests = sayso.wait_requests(number + 1)
    assert resident(hub.pid) - before > WRITES * SIZE / MEGABYTE
    for request in requests:
        blocking.call(op, id=request["id"])
    sayso.wait_requests(0)
    assert_falls_back(hub.pid, before)


def test_writes_that_were_shown_leave_the_screens_as_small_as_they_were(fake, sayso, tmux):
    agent = fake()
    pane = sayso.open(tmux)
    pid = int(pane.format("pane_pid"))

    def show_and_allow(tool_input, shown):
        hook = agent.ask(tool="Write", tool_input=tool_input)
        pane.wait_for(shown, timeout=60)
        (request,) = sayso.wait_requests(1)
        blocking.call("allow", id=request["id"])
        assert hook.decision()

    show_and_allow({"file_path": str(agent.cwd / "small.txt"), "content": "a first card\n"}, "a first card")
    before = resident(pid)
    for number in range(4):
        show_and_allow(write(agent, number), f"line of file {number} ")
    assert_falls_back(pid, before)
