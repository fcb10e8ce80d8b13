"""The settings screen with a config that has problems, and the footer with a key that was taken."""

import pytest

from sayso.config import config_file
from sayso.storage import paths
from tests.support.config_text import put

pytestmark = pytest.mark.anyio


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
