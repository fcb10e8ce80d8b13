"""The ways in which the real Codex can be started or embedded: who is asked, and in which pane."""

import re
import sys

import pytest

from sayso.agents import AGENTS
from sayso.agents.codex import trust
from sayso.client import blocking
from tests.agents.driver import BIN
from tests.agents.steps import Hang, Say, Shell
from tests.support.fake_agent import enable
from tests.support.ports import reserved_port
from tests.support.waiting import until

# The least that an editor does with `codex app-server`. It leaves each request unanswered.
_EDITOR = """
import json, sys
from subprocess import PIPE, Popen
server = Popen([sys.argv[1], "app-server"], stdin=PIPE, stdout=PIPE, text=True)
def call(method, **params):
    print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
    return next(each for each in map(json.loads, server.stdout) if each.get("id") == method)["result"]
call("initialize", clientInfo={"name": "editor", "version": "1"})
thread = call("thread/start")["thread"]["id"]
call("turn/start", threadId=thread, input=[{"type": "text", "text": sys.argv[2]}])
server.stdout.read()
"""


@pytest.fixture
def hub(sayso, codex):
    """With the hooks on and trusted, since most ways to start Codex offer no review."""
    enable("codex")
    records = {}
    for hook in AGENTS["codex"].placed(codex.hooks_file, codex.hooks_file.read_bytes()):
        event = re.sub(r"(?<=.)(?=[A-Z])", "_", hook.event).lower()
        records[f"{codex.hooks_file}:{event}:{hook.group}:{hook.index}"] = {
            "trusted_hash": trust.digest(hook)
        }
    codex.configure(hooks={"state": records})
    sayso.serve()
    return sayso


def run(codex, *arguments):
    return codex.tmux.open([BIN / "codex", *arguments], cwd=codex.project, env=codex.env)


def task(codex, name):
    return codex.model.script([Shell(f"touch {name}"), Say("Over.")])


def card_in(hub, pane, name):
    """Wait for the card for this file, in a session with this pane."""

    def card():
        panes = {row["session_id"]: row["pane"] for row in hub.sessions()}
        for request in hub.requests():
            if request["summary"] == f"touch {name}" and panes.get(request["session_id"]) == (
                pane and pane.id
            ):
                return request
        return None

    return until(card, 30, lambda: f"{hub.sessions()}\n{hub.requests()}\n{pane and pane.text()}")


def allow(hub, codex, request):
    blocking.call("allow", id=request["id"])
    until((codex.project / request["summary"].split()[-1]).exists)


def test_the_process_decides_who_is_asked_however_the_thread_began(codex, hub):
    codex.start().prompt(Say("Hello."))
    codex.wait_idle()
    codex.exit()
    for options in (["exec", "resume", "--last"], ["-m", "gpt-6-sol", "exec", "--ephemeral"], ["exec"]):
        pane = run(codex, *options, "--skip-git-repo-check", task(codex, "unasked"))
        until(lambda: hub.requests() or "Over." in pane.text(), 60, pane.text)  # noqa: B023
        assert hub.requests() == []
        assert pane.wait_exit() == 0
    window = run(codex, "resume", "--last", "--include-non-interactive", "--no-daemon", task(codex, "asked"))
    allow(hub, codex, card_in(hub, window, "asked"))


@pytest.mark.parametrize("transport", ["ws", "unix"])
def test_windows_on_a_server_that_was_started_by_hand(codex, hub, home, transport):
    port = reserved_port()
    address = f"ws://127.0.0.1:{port}" if transport == "ws" else f"unix://{home}/server.sock"
    server = run(codex, "app-server", "--listen", address)
    until(lambda: "listening" in server.text() or (home / "server.sock").exists(), 60, server.text)
    first = run(codex, "--remote", address, task(codex, "first"))
    allow(hub, codex, card_in(hub, first, "first"))
    second = run(codex, "--remote", address, task(codex, "second"))
    request = card_in(hub, second, "second")
    assert request["prompt"] == "racing"

    # The turn goes on without its window, and `g` would open another.
    second.close()
    card_in(hub, None, "second")

    def attach_command():
        return next(row for row in hub.sessions() if row["session_id"] == request["session_id"])[
            "attach_command"
        ]

    third = codex.tmux.open(until(attach_command), cwd=codex.project, env=codex.env)
    third.wait_for(codex.dialog_text, 60)
    allow(hub, codex, card_in(hub, third, "second"))


def test_an_editor_that_embeds_the_server_has_a_card_in_its_own_pane(codex, hub):
    command = [sys.executable, "-c", _EDITOR, BIN / "codex", task(codex, "embedded")]
    editor = codex.tmux.open(command, cwd=codex.project, env=codex.env)
    allow(hub, codex, card_in(hub, editor, "embedded"))


def test_a_session_begun_in_the_agents_view_leaves_the_first_its_row(codex, hub):
    codex.start().prompt(hang := Hang(Shell("touch behind")))
    hang.wait()
    codex.pane.press("Left")
    codex.pane.wait_for("Command Center")
    codex.pane.press("n")
    until(lambda: len(codex.loaded_threads()) > 1, describe=codex.pane.text)
    codex.pane.paste(message := task(codex, "front"))
    codex.pane.wait_for(message)
    codex._submit(lambda: not codex.model.received(message))
    card_in(hub, codex.pane, "front")
    hang.release()
    card_in(hub, codex.pane, "behind")
    card_in(hub, codex.pane, "front")
