"""Reminders from a real hub, as they reach a command and a push service."""

import json
import re
from contextlib import closing
from pathlib import Path

from sayso.alerts import push_targets
from sayso.client import blocking
from sayso.config import config_file
from tests.e2e.test_alerts import choose, place
from tests.support.push_service import PushService
from tests.support.tmux import Tmux
from tests.support.waiting import until


def bursts():
    file = Path.home() / "alerts"
    if not file.exists():
        return []
    return [json.loads(line) for line in file.read_text().splitlines(keepends=True) if line.endswith("\n")]


def reminded():
    """The projects in each burst of reminders."""
    projects = [sorted(each["project"] for each in burst["alerts"] if each["waited"]) for burst in bursts()]
    return [each for each in projects if each]


def standing():
    return blocking.call("status")["alerts"]["standing"]


def test_a_held_and_an_unheld_block_remind_together_and_are_pushed(sayso, fake):
    choose(permission=["command", "push"], remind_after="off")
    held, unheld = fake(), fake(project="api")
    with closing(PushService()) as service:
        push_targets.add(service.url, 0, False)
        sayso.serve()
        held.ask()
        unheld.beat("waiting", waitingFor="permission prompt")
        until(lambda: [each["is_pushed"] for each in standing()] == [True, True], 40)
        assert reminded() == []

        config_file.save("remind_after", "1s", "alerts")
        assert until(reminded)[0] == ["api", "shop"]
        push = until(lambda: [each for each in service.received if "still" in each["message"]], 40)[0]
        assert re.search(
            r"Claude Code still needs permission, shop on \S+, waiting for \d+s", push["message"]
        )
        assert all(each["reminders"] for each in standing())


def test_none_for_the_pane_that_the_user_is_in(sayso, fake, tmux):
    choose(permission=["command"], remind_after="1s")
    watched, other, pane = fake(project="watched"), fake(), tmux.open(["cat"])
    sayso.serve()
    place(watched, pane)
    terminal = tmux.attach(pane)
    terminal.type("x")
    watched.ask()
    sayso.wait_requests(1)
    other.ask()
    assert until(reminded)[0] == ["shop"]
    tmux.run("new-window", "-t", pane.format("session_id"), "cat")
    until(lambda: ["shop", "watched"] in reminded(), describe=reminded)


def test_a_mute_ends_them_and_a_restart_does_not_bring_them_back(sayso, fake):
    choose(permission=["command"], remind_after="off")
    muted, later = fake(project="muted"), fake()
    sayso.serve()
    muted.beat("waiting", waitingFor="permission prompt")
    until(standing)
    blocking.call("mute", seconds=0.5)
    until(lambda: blocking.call("status")["alerts"]["muted_until"] is None)
    sayso.stop()
    config_file.save("remind_after", "1s", "alerts")
    sayso.serve()
    later.ask()
    assert until(reminded)[0] == ["shop"]


def test_another_hosts_sessions_remind_here_unless_the_user_is_in_their_pane(far, sayso, fake):
    choose(permission=["command"], remind_after="off")
    with far.there():
        watched, other = fake(project="watched"), fake(project="api")
    sayso.serve("--ssh", "box")
    until(lambda: any(host["up"] for host in blocking.call("status")["hosts"]), 60)
    with Tmux() as far_tmux:
        pane = far_tmux.open(["cat"])
        place(watched, pane)
        with far.there():
            watched.ask()
            other.ask()
        until(lambda: len(standing()) == 2)
        far_tmux.attach(pane).type("x")
        pane.wait_for("x")
        config_file.save("remind_after", "1s", "alerts")
        assert until(reminded)[0] == ["api"]
    assert bursts()[-1]["body"].startswith("api on box, waiting for")
