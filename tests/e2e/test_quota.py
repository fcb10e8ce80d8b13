"""The tap on the status line, and the windows that come of it."""

import itertools
import json
import os
import shutil
import signal
import subprocess
import time

import pytest

from sayso.agents.kit.status_lines import TAPS
from sayso.client import blocking
from sayso.core.modes import Mode
from sayso.setup import addons
from sayso.storage import paths
from tests.support.fake_agent import enable
from tests.support.waiting import until

THEIRS = """printf '\\033[1m%s é' "it's $((1+1))"; cat; echo oops >&2; exit 3 # the end"""


def put(content, agent="claude"):
    file = TAPS[agent].parts[0].path()
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content if isinstance(content, str) else json.dumps(content))
    return file


def tap(on, agent="claude"):
    addons.apply(addons.plan(TAPS[agent], on))


def redraw(payload, agent="claude", shell="/bin/sh"):
    command = json.loads(TAPS[agent].parts[0].path().read_text())["statusLine"]["command"]
    done = subprocess.run([shell, "-c", command], input=payload, capture_output=True, env={}, timeout=30)
    return done.returncode, done.stdout, done.stderr


def limits(used):
    window = {"used_percentage": used, "resets_at": int(time.time()) + 7800}
    return json.dumps({"session_id": "s", "cwd": "/secret", "rate_limits": {"five_hour": window}}).encode()


def used():
    return [(each["agent"], each["name"], each["used_percent"]) for each in blocking.call("status")["quota"]]


@pytest.mark.parametrize("shell", ["/bin/sh", "/bin/bash"])
def test_the_users_line_is_the_same_whatever_becomes_of_sayso(sayso, shell):
    put({"statusLine": {"type": "command", "command": THEIRS}})
    payload = limits(41.5) + b" " * 300_000 + b"\n\n"
    expected = redraw(payload, shell=shell)
    assert expected[0] == 3
    sayso.run("quota", "enable", "claude")
    assert redraw(payload, shell=shell) == expected
    hub = sayso.serve()
    assert redraw(payload, shell=shell) == expected
    until(lambda: redraw(limits(41.5)) and used() == [("claude", "5-hour", 41.5)])
    hub.send_signal(signal.SIGSTOP)
    assert redraw(payload, shell=shell) == expected
    shutil.rmtree(paths.data_dir())
    assert redraw(payload, shell=shell) == expected


def test_a_tap_alone_prints_nothing_and_its_figures_outlast_the_hub(sayso):
    assert "No agent has reported" in sayso.run("quota").stdout
    sayso.run("quota", "enable", "claude", "antigravity")
    sayso.serve()
    bucket = {"remaining_fraction": 0.2, "reset_in_seconds": 900}
    assert redraw(limits(72)) == (0, b"", b"")
    redraw(b"\xff not JSON")
    redraw(json.dumps({"quota": {"gemini-weekly": bucket}}).encode(), "antigravity")
    until(lambda: used() == [("antigravity", "Gemini 7-day", 80), ("claude", "5-hour", 72)], describe=used)
    assert sayso.sessions() == []
    sayso.stop()
    assert [window["used_percent"] for window in sayso.json("quota")["windows"]] == [80, 72]
    assert "resets in 2h" in sayso.run("usage").stdout
    assert not any(b"secret" in file.read_bytes() for file in paths.state_dir().rglob("*") if file.is_file())


def test_codexs_windows_come_from_its_transcripts(sayso, fake, home):
    def record(percent, limit_id="codex"):
        primary = {"used_percent": percent, "window_minutes": 300, "resets_at": resets_at}
        payload = {"type": "token_count", "rate_limits": {"limit_id": limit_id, "primary": primary}}
        return json.dumps({"type": "event_msg", "payload": payload}) + "\n"

    resets_at = int(time.time()) + 600
    file = home / ".codex/sessions/2026/rollout-a.jsonl"
    file.parent.mkdir(parents=True)
    file.write_text(record(10) + record(20) + record(99, "one-model"))
    assert [window["used_percent"] for window in sayso.json("quota")["windows"]] == [20]
    agent = fake("codex")
    sayso.serve()
    until(lambda: used() == [("codex", "5-hour", 20)])
    agent.tell("UserPromptSubmit", transcript_path=str(file))
    with file.open("a") as growing:
        growing.write(record(30))
    until(lambda: used() == [("codex", "5-hour", 30)])


@pytest.mark.parametrize(
    "original",
    [
        None,
        "{ }",
        '{"statusLine": null}',
        '{"statusLine": { "type": "", "command": "" } }',
        '{\r\n\t"statusLine": {"command": "\\u007e\\/line \'x\'", "type": "command", "padding": 0}\r\n}',
    ],
)
def test_hooks_and_tap_go_in_any_order(original, home):
    os.environ["PATH"] = str(home)
    file = TAPS["claude"].parts[0].path() if original is None else put(original)
    switches = [tap, lambda on: enable("claude", None if on else Mode.OFF)]
    for first, last in itertools.product(itertools.permutations(switches), repeat=2):
        for switch in first:
            switch(True)
        assert addons.check(TAPS["claude"]).status == "installed"
        assert not addons.plan(TAPS["claude"], True).edits.changed
        for switch in last:
            switch(False)
        assert (file.read_bytes().decode() if file.parent.exists() else None) == original


def test_the_users_command_comes_back_without_a_receipt_and_after_an_edit():
    file = put({"statusLine": {"type": "command", "command": THEIRS}})
    tap(True)
    file.write_text(file.read_text().replace("oops", "edited"))
    tap(False)
    tap(True)
    shutil.rmtree(paths.state_dir())
    tap(False)
    assert json.loads(file.read_text())["statusLine"]["command"] == THEIRS.replace("oops", "edited")


def test_a_line_that_replaced_the_tap_is_left_alone():
    tap(True)
    file = put('{"statusLine": {"type": "command", "command": "new"}}')
    assert not addons.plan(TAPS["claude"], False).edits.changed
    tap(True)
    tap(False)
    assert file.read_text() == '{"statusLine": {"type": "command", "command": "new"}}'


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("x", '"statusLine" must be an object'),
        ({"command": ["x"]}, "must be a string"),
        ({"command": "wrap '/bin/sh /a/sayso/hook claude StatusLine tell 0'"}, "changed Sayso's tap"),
    ],
)
def test_a_line_that_cannot_be_tapped_is_named_and_left_alone(sayso, line, cause):
    file = put({"statusLine": line})
    errors = sayso.run("quota", "enable", "claude", ok=False).stderr
    assert str(file) in errors
    assert cause in errors
    assert json.loads(file.read_text()) == {"statusLine": line}
