"""A config with a problem, through the installed hook and a real hub."""

import json

import pytest

from sayso.client import blocking
from sayso.config import last_good
from sayso.core.modes import Mode
from sayso.protocol.commands import GetStatus
from sayso.storage import paths
from tests.support.asking import ask
from tests.support.fake_agent import enable
from tests.support.waiting import until

BAD_VALUE = 'theme = "drak"'
NO_TOML = "theme = drak"

broken_starts = pytest.mark.parametrize(
    ("line", "has_last_good"),
    [(BAD_VALUE, False), (NO_TOML, True), (NO_TOML, False)],
    ids=["bad value", "no TOML", "no TOML and no last good values"],
)


def break_theme(line, has_last_good=True):
    file = paths.config_file()
    file.write_text(file.read_text().replace('theme = "dark"', line))
    assert line in file.read_text()
    if not has_last_good:
        last_good.file().unlink()


def wait_for_notice(text):
    until(lambda: any(text in notice.text for notice in blocking.send(GetStatus()).notices))


@broken_starts
def test_an_allow_rule_never_answers_for_an_agent_that_is_only_watched(fake, sayso, line, has_last_good):
    enable("claude", Mode.WATCH)
    sayso.run("rules", "add", "allow", "make")
    break_theme(line, has_last_good)
    sayso.serve()
    assert ask(fake(hooks=False), "make").output() is None
    wait_for_notice("config.toml:")


@broken_starts
def test_the_gate_keeps_its_deny_rules(fake, sayso, line, has_last_good):
    enable("claude", Mode.GATE)
    sayso.run("rules", "add", "deny", "rm")
    break_theme(line, has_last_good)
    sayso.serve()
    hook = fake(hooks=False).fire("PreToolUse", tool_name="Bash", tool_input={"command": "rm -r build"})
    assert hook.output()["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_a_running_hub_follows_a_good_change_beside_a_bad_one(fake, sayso):
    agent = fake()
    sayso.run("rules", "add", "allow", "make")
    sayso.serve()
    break_theme(BAD_VALUE)
    wait_for_notice("theme: 'drak' is not one of dark, light.")
    assert ask(agent, "make").decision() == {"behavior": "allow"}
    sayso.run("hooks", "enable", "claude", "--mode", "watch")
    until(lambda: ask(agent, "make").output() is None)
    assert BAD_VALUE in paths.config_file().read_text()


def test_the_doctor_names_every_problem(sayso):
    paths.config_dir().mkdir(parents=True)
    paths.config_file().write_text(f'{BAD_VALUE}\n[keys]\nfly = "f"\n')
    findings = json.loads(sayso.run("doctor", "--json", ok=False).stdout)["findings"]
    assert [finding["text"] for finding in findings if finding["subject"] == "config"] == [
        "config.toml:1: theme: 'drak' is not one of dark, light.",
        "config.toml:3: keys.fly: there is no such action.",
    ]
