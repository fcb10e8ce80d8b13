"""Alerts for a real agent, whose hooks, heartbeat and transcript all tell of the same things."""

import json

from sayso.config import config_file
from tests.agents.steps import Say, Shell
from tests.support.waiting import until


def test_each_request_and_turn_is_one_alert_and_an_interrupt_is_none(claude, running, home):
    file = home / "alerts"
    file.touch()
    config_file.save("command", "cat >> ~/alerts", "alerts")
    for event in ("permission", "input", "finished", "failed"):
        config_file.save(event, ["command"], "alerts")

    def heard(count):
        until(lambda: file.read_text().count("\n") >= count, 30, file.read_text)
        return [
            alert["event"] for line in file.read_text().splitlines() for alert in json.loads(line)["alerts"]
        ]

    claude.start().prompt(Shell("touch made.txt"), Say("It is there."))
    heard(1)
    running.answer("touch made.txt", "h")
    claude.native_yes()
    heard(2)
    claude.prompt(Shell("touch started && sleep 60"))
    heard(3)
    running.answer("sleep 60", "y")
    claude.wait_for_file("started")
    claude.escape()
    running.wait_session(state="idle")
    claude.prompt(Say("Shall I go on?"))
    assert heard(4) == ["permission", "finished", "permission", "input"]
