"""Writes the pictures that the test compares with, and the same as images in screenshots/."""

import anyio
from rich.segment import Segment, Segments

from tests import screenshots
from tests.pictures.taking import FOLDER, SIZES, as_text, take
from tests.support.scratch import scratch_home


async def main():
    for size in SIZES:
        async for name, user in take(size):
            (FOLDER / f"{name}.txt").write_text(as_text(user))
            segments = [segment for strip in user.strips() for segment in (*strip, Segment.line())]
            (screenshots.FOLDER / f"fleet-{name}.svg").write_text(
                screenshots.draw(Segments(segments), size[0])
            )


with scratch_home():
    anyio.run(main)
