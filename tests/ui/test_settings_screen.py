"""The settings screen: its headings, the modes, a config that has problems, and a key that was taken."""

import pytest

from sayso.config import config_file
from sayso.storage import paths
from tests.support.config_text import put
from tests.support.fake_agent import enable

pytestmark = pytest.mark.anyio


def under_cursor(user):
    return next(row for row in user.text().splitlines() if row.startswith("▌"))


async def test_rows_stand_under_headings_which_the_cursor_skips(start):
    enable("claude")
    async with start((100, 50)) as user:
        await user.press("s")
        await user.sees("Claude Code")
        in_order = [
            "Agents ─",
            "Claude Code",
            "Requests ─",
            "Wait",
            "Appearance ─",
            "Theme",
            "More ─",
            "Hosts",
        ]
        places = [user.text().index(text) for text in [*in_order, "Agents not found here ─", "Codex"]]
        assert places == sorted(places)
        await user.press("j", "j")
        assert "Wait" in under_cursor(user)


@pytest.mark.parametrize(
    ("size", "lines"),
    [
        ((40, 15), ["○ off      No hooks; reads its files", "○ gate     Also holds shell commands"]),
        ((80, 24), ["○ off      No hooks. Its state", "shell commands that it would not ask about."]),
    ],
)
async def test_each_mode_is_explained_where_it_is_chosen(start, size, lines):
    enable("claude")
    async with start(size) as user:
        await user.press("s")
        await user.sees("Claude Code")
        await user.press("j")
        await user.sees(*lines, "○ watch    State only", "● approve", "→ mode")
        await user.press("left")
        await user.sees("● watch", "○ approve")
        assert "Claude Code" in under_cursor(user)


async def test_every_problem_is_shown_and_another_setting_can_be_saved(start):
    put('theme = "drak"\nlater = 1\n')
    async with start((100, 40)) as user:
        await user.press("s")
        await user.sees("2 problems", "!  Theme")
        await user.press("enter")
        await user.sees("sayso  Config problems", "config.toml:1: theme", "config.toml:2: later")
        await user.press("escape")
        await user.sees("All found agents")
        await user.clicks("Gate holds")
        await user.press("right")
        await user.sees("‹ risky ›")
        assert paths.config_file().read_text() == 'theme = "drak"\nlater = 1\ngate = "risky"\n'

        await user.clicks("Theme")
        await user.press("right")
        await user.sees("‹ light ›", "1 problem")
        assert config_file.read().config.theme == "light"


async def test_a_key_that_a_binding_has_taken_is_not_shown_for_its_default_action(start):
    put('[keys]\nusage = "s"\n')
    async with start((100, 60)) as user:
        assert "s settings" not in user.text()
        await user.press("?")
        await user.sees("s           Tokens by day", "(no key)    Turn agents on and off")
        await user.press("escape", "s")
        await user.sees("sayso  Usage")
