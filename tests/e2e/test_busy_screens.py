"""Whatever the screens of the process that owns the socket are doing, hooks are answered."""

import os
import termios

import anyio
import pytest

from sayso.hub import embedded
from sayso.hub.publisher import Publisher
from sayso.protocol.commands import GetCounts
from tests.support.sayso import is_running
from tests.support.waiting import until


def is_denied(hook):
    return (hook.decision() or {}).get("behavior") == "deny"


@pytest.fixture
def ruled(fake, sayso):
    """An agent whose `rm` is denied by a rule."""
    sayso.run("rules", "add", "deny", "rm")
    return fake(project="ruled")


@pytest.mark.anyio
async def test_a_deny_rule_is_applied_while_the_views_loop_is_held(ruled):
    link = embedded.link()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(link.run, lambda _: None)
        await link.send(GetCounts())
        # This blocks, as a slow screen does.
        assert is_denied(ruled.ask("rm -r build"))
        tasks.cancel_scope.cancel()
    assert not is_running()


@pytest.mark.anyio
async def test_a_hub_that_crashes_takes_its_view_along_and_frees_the_socket(monkeypatch):
    async def one_snapshot(publisher):
        yield publisher.snapshot()
        await anyio.sleep(0.1)
        raise KeyError

    monkeypatch.setattr(Publisher, "snapshots", one_snapshot)
    with pytest.RaisesGroup(KeyError, flatten_subgroups=True):
        await embedded.link().run(lambda _: None)
    assert not is_running()


def test_a_deny_rule_is_applied_while_a_large_plan_is_drawn(fake, ruled, sayso, tmux):
    pane = sayso.open(tmux)
    rows = "".join(f"| {number} | `f{number}.py` | *ok* |\n" for number in range(1600))
    fake().ask(tool="ExitPlanMode", tool_input={"plan": f"| Step | File | State |\n|-|-|-|\n{rows}"})

    def is_drawn():
        assert is_denied(ruled.ask("rm -r build"))
        return "f1.py" in pane.text() and "hand back" in pane.text()

    until(is_drawn, timeout=60)


def test_a_deny_rule_is_applied_while_the_terminal_takes_no_output(fake, ruled, sayso, tmux):
    pane = sayso.open(tmux)
    terminal = os.open(pane.format("pane_tty"), os.O_RDWR | os.O_NOCTTY)
    termios.tcflow(terminal, termios.TCOOFF)
    try:
        fake().ask("make all")
        sayso.wait_requests(1)
        # Suspending waits for the terminal, on the screens' loop.
        pane.press("C-z")
        for _ in range(5):
            assert is_denied(ruled.ask("rm -r build"))
    finally:
        termios.tcflow(terminal, termios.TCOON)
        os.close(terminal)
