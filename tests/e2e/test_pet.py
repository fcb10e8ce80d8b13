"""The companion, in a small pane and in the board's header."""

import re
import time
from pathlib import Path

import pytest

from sayso.config import companion_files, config_file
from sayso.core.states import State
from sayso.storage import paths
from sayso.storage.toml_file import TomlError
from tests.support.sayso import PROGRAM, is_running
from tests.support.waiting import until

EXAMPLE = re.search(
    r"```toml\n(.*?)```", (Path(__file__).parents[2] / "docs/companion.md").read_text(), re.S
)[1]


def open_pet(tmux, *args, env=None):
    pane = tmux.open([PROGRAM, "pet", *args], size=(24, 8), env=env)
    pane.wait_for("All quiet", timeout=30)
    until(is_running)
    return pane


def save(text):
    (paths.config_dir() / "companions").mkdir(parents=True, exist_ok=True)
    (paths.config_dir() / "companions" / "box.toml").write_bytes(text.encode())


def test_each_has_seven_faces_of_its_own():
    assert len(companion_files.files()) >= 4
    for name in companion_files.files():
        assert len({companion_files.load(name).small(state) for state in State}) == 7


def test_a_short_harmless_request_is_answered_in_the_bubble(fake, sayso, tmux):
    agent, pane = fake(), open_pet(tmux)
    assert "- w -" in pane.text()
    first = agent.ask("npm test")
    pane.wait_for("y allow")
    second = agent.ask("make two")
    assert "O ! O" in pane.wait_for("+1")
    sayso.answer("$ npm test", "y", pane)
    assert first.decision() == {"behavior": "allow"}
    sayso.answer("$ make two", "n", pane)
    assert second.decision()["behavior"] == "deny"
    agent.tell("Stop", last_assistant_message="All green.")
    assert "^ w ^" in pane.wait_for("All green.")


@pytest.mark.parametrize("command", ["rm -rf build", "make " + "long " * 20])
def test_a_risky_or_long_request_opens_the_card_instead(fake, tmux, command):
    agent, pane = fake(), open_pet(tmux, env={"TMUX": ""})
    hook = agent.ask(command)
    assert "y allow" not in pane.wait_for("tab card")
    pane.press("y")
    pane.wait_for("1 of 1")
    assert hook.waiting


def test_a_click_goes_to_the_pane_and_nothing_is_drawn_meanwhile(fake, sayso, tmux):
    agent, pane, target = fake(), open_pet(tmux), tmux.open(["cat"])
    agent.env |= {"TMUX": f"{tmux.socket},1,0", "TMUX_PANE": target.id}
    client = tmux.attach(pane)
    agent.ask("rm -rf build")
    pane.wait_for("tab card")
    time.sleep(1)
    drawn = len(client.output)
    time.sleep(2.5)  # a countdown would have ticked twice
    assert len(client.output) == drawn
    pane.type("\x1b[<0;3;6M\x1b[<0;3;6m")
    until(lambda: tmux.run("list-clients", "-F", "#{pane_id}") == target.id)


def test_the_users_own_shows_in_the_header(sayso, tmux):
    save("\ufeff" + EXAMPLE.replace("\n", "\r\n"))
    config_file.save("companion", "Box")
    sayso.open(tmux).wait_for("sayso  |-_-|")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("idle = '-_-'", "", "faces.idle: this must be set"),
        ("idle =", "asleep =", ":16: faces.asleep: the states are"),
        ("'x_x'", '"\\u001b[2J"', ":10: faces.failed: this has a tab or a control"),
        ("'x_x'", "'x________x'", ":2: body: with the face"),
        ("| {face} |", "|  |", "put {face} where"),
        ("version = 1", "version = 2", ":1: version"),
    ],
)
def test_a_bad_file_names_its_cause(sayso, old, new, message):
    save(EXAMPLE.replace(old, new))
    with pytest.raises(TomlError, match=re.escape(message)):
        companion_files.load("box")
