"""Heartbeats whose pid belongs to another pid namespace, or to another machine."""

import json
import os
import time
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from sayso.agents import AGENTS
from sayso.system import namespaces, processes
from tests.support.fake_agent import enable
from tests.support.sandbox import ParentAgent, unshare, with_pid
from tests.support.waiting import until

pytestmark = pytest.mark.skipif(not namespaces.own(), reason="only Linux has pid namespaces")


@pytest.fixture
def sandboxed():
    enable("claude")
    with ExitStack() as stack:

        def start(project="shop", pid=None):
            prefix = [*unshare(), *(with_pid(pid) if pid else [])]
            return stack.enter_context(closing(ParentAgent(project, prefix)))

        yield start


def heartbeat_file(agent):
    return AGENTS["claude"].folder() / "sessions" / f"{agent.inner_pid}.json"


def beat(agent, status, *, with_domain=True):
    now = time.time() * 1000
    fields = {"sessionId": agent.session_id, "cwd": str(agent.cwd), "status": status, "updatedAt": now}
    fields["procStart"] = processes.start_ticks(agent.pid)
    if with_domain:
        fields["pidDomain"] = f"linux:container:{namespaces.of(agent.pid)}"
    heartbeat_file(agent).parent.mkdir(exist_ok=True)
    heartbeat_file(agent).write_text(json.dumps(fields))


def wait_for_a_later_tick(pid):
    """Start times count in hundredths of a second. With the same one, nothing tells two processes apart."""
    next_tick = (int(processes.start_ticks(pid)) + 1) / os.sysconf("SC_CLK_TCK")
    until(lambda: time.clock_gettime(time.CLOCK_BOOTTIME) > next_tick)


def wait_rows(sayso, expected):
    def rows():
        return {row["project"]: (row["pid"], row["state"]) for row in sayso.sessions()}

    until(lambda: rows() == expected, describe=rows)


def test_a_heartbeat_from_elsewhere_makes_no_row_though_its_pid_and_start_time_fit(fake, sayso):
    elsewhere = {
        "namespace": {"pidDomain": "linux::pid:[1]"},
        "system": {"pidDomain": "darwin"},
    }
    if Path("/etc/machine-id").exists() and Path("/etc/machine-id").read_text().strip():
        elsewhere["machine"] = {"pidDomain": f"linux:another:{namespaces.own()}"}
    for project, fields in {**elsewhere, "here": {"pidDomain": f"linux::{namespaces.own()}"}}.items():
        agent = fake(project=project, hooks=False)
        agent.beat("busy", procStart=processes.start_ticks(agent.process.pid), **fields)
    qwen = fake("qwen", "boot", hooks=False)
    qwen.beat(procStart=f"another-boot:{processes.start_ticks(qwen.process.pid)}")
    assert [row["project"] for row in sayso.json("status")["sessions"]] == ["here"]


@pytest.mark.parametrize("with_domain", [True, False])
def test_a_sandboxs_heartbeat_names_its_own_process_and_not_the_one_outside(
    fake, sandboxed, sayso, with_domain
):
    outside = fake(project="outside")
    outside.beat("waiting", waitingFor="permission prompt")
    wait_for_a_later_tick(outside.process.pid)
    inside = sandboxed(pid=outside.process.pid)
    sayso.serve()
    hook = outside.ask()
    (request,) = sayso.wait_requests(1)

    beat(inside, "idle", with_domain=with_domain)
    wait_rows(sayso, {"outside": (outside.process.pid, "waiting"), "shop": (inside.pid, "idle")})
    heartbeat_file(inside).unlink()
    inside.kill()
    wait_rows(sayso, {"outside": (outside.process.pid, "waiting")})
    sayso.run("allow", request["id"])
    assert hook.decision() == {"behavior": "allow"}


def test_two_sandboxes_that_share_a_file_keep_their_rows_and_no_stale_status(sandboxed, sayso):
    first, second = sandboxed("first"), sandboxed("second")
    sayso.serve()
    first.tell("UserPromptSubmit")
    beat(first, "waiting")
    wait_rows(sayso, {"first": (first.pid, "waiting")})

    beat(second, "busy")
    wait_rows(sayso, {"first": (first.pid, "thinking"), "second": (second.pid, "thinking")})
    beat(first, "idle")
    wait_rows(sayso, {"first": (first.pid, "idle"), "second": (second.pid, "idle")})
    second.tell("Stop")
    wait_rows(sayso, {"first": (first.pid, "idle"), "second": (second.pid, "done")})
    first.kill()
    wait_rows(sayso, {"second": (second.pid, "done")})
