"""The settings screen with a second account, and with a read-only file."""

import pytest

from sayso.config import config_file
from sayso.core.modes import Mode
from tests.release.installs import environment
from tests.support.fake_agent import enable

pytestmark = pytest.mark.anyio


async def test_a_read_only_account_has_its_own_row_and_snippet(start, home):
    enable("claude", Mode.GATE)
    with environment(CLAUDE_CONFIG_DIR=home / "work"):
        enable("claude", Mode.GATE)
    (home / "work/settings.json").chmod(0o444)
    async with start((100, 50)) as user:
        await user.press("s")
        await user.sees("└ work")
        await user.clicks("└ work")
        await user.sees("~/work/settings.json")
        await user.press("space")
        await user.sees("The file is read-only", "Remove the whole file")
        assert config_file.load().agents == {"claude": "gate"}

        (home / "work/settings.json").unlink()
        (home / "work").chmod(0o555)
        await user.press("escape")
        await user.sees("~/work/settings.json is read-only")
        await user.press("space")
        await user.sees("Give it exactly this content", '"SessionStart": [')
        assert config_file.load().agents == {"claude": "gate"}
