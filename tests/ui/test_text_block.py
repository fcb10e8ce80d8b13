"""What is drawn only when it differs must still be drawn."""

import pytest

from sayso.ui.render.lines import PLAIN, Line
from sayso.ui.widgets.text_block import TextBlock

pytestmark = pytest.mark.anyio


async def test_a_change_that_a_layout_sees_first_reaches_the_screen(start):
    words = ["before"]
    async with start() as user:
        block = TextBlock(lambda _: [Line([(words[-1], PLAIN)])])
        await user.app.screen.mount(block, before=0)
        await user.sees("before")
        await user.pilot.pause()
        words.append("after")
        block.get_content_height(block.size, user.app.size, block.size.width)
        block.repaint()
        await user.until(lambda: "after" in user.text())
