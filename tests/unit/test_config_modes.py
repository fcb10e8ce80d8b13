"""No problem in the config puts an agent in a mode that allows more."""

import pytest

from sayso.agents import AGENTS
from sayso.config import config_file, last_good
from sayso.config.schema import Config
from sayso.core.modes import Mode
from sayso.storage import paths
from sayso.storage.toml_file import TomlError
from tests.support.config_text import put, start
from tests.support.fake_agent import enable

# Every agent with a gate or a plugin, and those with a channel of their own.
NAMES = ("claude", "codebuddy", "copilot", "pi", "opencode", "dsh", "codex", "antigravity")
EVERY_MODE = [(name, mode) for name in NAMES for mode in (Mode.OFF, *AGENTS[name].modes)]
# Texts in which the agent's mode cannot be read.
BROKEN = (
    'theme = drak\n[agents]\n{name} = "{mode}"',
    '[agents]\n{name} = "loud"',
    '[agents]\n{name}x = "{mode}"',
    '[agnets]\n{name} = "{mode}"',
    '[[agents]]\n{name} = "{mode}"',
    '{name} = "{mode}"',
    '[alerts]\n# [agents]\n{name} = "{mode}"',
    'agents = "{mode}"',
)


def install(name, mode):
    enable(name)
    enable(name, mode)


@pytest.mark.parametrize(("name", "mode"), EVERY_MODE)
def test_a_start_with_a_broken_file_uses_the_last_good_mode(name, mode):
    install(name, mode)
    for text in BROKEN:
        put(text.format(name=name, mode=mode))
        watched = start()
        assert watched.error
        assert watched.value.agents[name] is watched.value.mode(name) is mode, text


@pytest.mark.parametrize(("name", "mode"), EVERY_MODE)
def test_with_no_last_good_mode_it_uses_what_the_hooks_show(name, mode):
    install(name, mode)
    last_good.file().unlink()
    # Only OpenCode's hooks differ between watch and approve.
    shown = Mode.WATCH if mode is Mode.APPROVE and name != "opencode" else mode
    for text in BROKEN:
        put(text.format(name=name, mode=mode))
        assert start().value.agents[name] is shown, text


def test_a_plugin_of_another_release_still_shows_its_gate():
    enable("pi", Mode.GATE)
    last_good.file().unlink()
    plugin = AGENTS["pi"].settings_file()
    plugin.write_text(plugin.read_text() + "// older\n")
    put("oops")
    assert start().value.mode("pi") is Mode.GATE
    assert "pi is in gate mode" in start().error


@pytest.mark.parametrize("kind", ["folder", "dead link", "UTF-16"])
def test_a_file_that_cannot_be_read_keeps_the_modes(kind, home):
    enable("claude", Mode.WATCH)
    file = paths.config_file()
    file.unlink()
    if kind == "folder":
        file.mkdir()
    elif kind == "dead link":
        file.symlink_to(home / "gone")
    else:
        file.write_text("[agents]", encoding="utf-16")
    assert start().error
    assert start().value.mode("claude") is Mode.WATCH


def test_an_unknown_key_puts_no_mode_in_doubt():
    enable("claude")
    put('later = "off"\n[phone]\nafter = "1m"')
    assert start().value == Config()


def test_a_mode_that_was_set_by_hand_is_the_last_good_one():
    enable("claude", Mode.APPROVE)
    running = start()
    put('theme = "drak"\n[agents]\nclaude = "watch"')
    running.refresh()
    put("oops")
    assert start().value.mode("claude") is Mode.WATCH


def test_turning_an_agent_off_counts_while_the_file_is_broken():
    enable("codex")
    put("oops")
    running = start()
    assert running.value.agents["codex"] is Mode.APPROVE
    with pytest.raises(TomlError, match="codex is off for now"):
        enable("codex", Mode.OFF)
    assert running.refresh()
    assert running.value.agents["codex"] is start().value.agents["codex"] is Mode.OFF


def test_an_agent_can_be_turned_on_beside_a_bad_setting():
    put('theme = "drak"\n')
    enable("claude", Mode.GATE)
    assert paths.config_file().read_text().startswith('theme = "drak"\n')
    assert start().value.mode("claude") is Mode.GATE


@pytest.mark.parametrize("mode", [Mode.OFF, Mode.WATCH, Mode.GATE])
def test_a_file_that_is_cut_short_keeps_the_mode(mode):
    install("claude", mode)
    whole = paths.config_file().read_text()
    running = start()
    for length in (0, 1, len(whole) // 2, whole.rindex("[agents]"), whole.rindex("claude"), len(whole) - 3):
        put(whole[:length])
        running.refresh()
        assert running.value.mode("claude") is start().value.mode("claude") is mode, length
    paths.config_file().unlink()
    assert start().value.mode("claude") is mode
    enable("claude", Mode.APPROVE)
    assert start().value.mode("claude") is Mode.APPROVE


@pytest.mark.parametrize(
    ("before", "written", "in_force"),
    [
        (Mode.APPROVE, "watch", Mode.WATCH),
        (Mode.APPROVE, "gate", Mode.GATE),
        (Mode.GATE, "off", Mode.OFF),
        (Mode.WATCH, "gate", Mode.WATCH),
        (Mode.WATCH, "approve", Mode.WATCH),
    ],
)
def test_the_edit_that_breaks_the_file_can_only_make_a_mode_stricter(before, written, in_force):
    enable("claude", before)
    put(f'theme = drak\n[agents]\nclaude = "{written}"')
    assert start().value.mode("claude") is in_force


def test_nothing_is_saved_through_a_dead_link(home):
    enable("claude", Mode.WATCH)
    paths.config_file().unlink()
    paths.config_file().symlink_to(home / "gone")
    with pytest.raises(TomlError, match="link to a file that is missing"):
        config_file.save("theme", "light")
    assert not (home / "gone").exists()
