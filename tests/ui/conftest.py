"""The app under Pilot, with a real hub on a real socket."""

import contextlib
import time

import anyio
import pytest

from sayso.client.link import Link
from sayso.ui.app import SaysoApp
from sayso.ui.key_guard import SETTLING
from sayso.ui.model import Model


def new_link():
    """The one place where these tests construct a Link."""
    return Link()


class User:
    def __init__(self, pilot):
        self.pilot = pilot
        self.app = pilot.app

    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def until(self, condition, timeout=15):
        deadline = time.monotonic() + timeout
        while not condition():
            assert time.monotonic() < deadline, f"still false:\n{self.text()}"
            await anyio.sleep(0.02)

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.text() for text in texts))

    async def stops_seeing(self, text):
        await self.until(lambda: text not in self.text())

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def pauses(self):
        """Wait until the card would take an answer."""
        guard = self.app.model.guard

        def is_calm():
            now = time.monotonic()
            return guard.quiet_for(now) > SETTLING and not guard.is_amid_typing(now)

        await self.until(lambda: getattr(self.app.screen, "armed", False) and is_calm())

    async def answers(self, key):
        await self.pauses()
        await self.press(key)
        await self.until(lambda: not getattr(self.app.screen, "pending", ""))

    async def clicks(self, text):
        y, row = next((y, row) for y, row in enumerate(self.text().splitlines()) if text in row)
        await self.pilot.click(offset=(row.index(text), y))

    async def decision(self, hook):
        await self.until(lambda: not hook.waiting)
        return hook.decision()


@pytest.fixture
def start():
    @contextlib.asynccontextmanager
    async def start(size=(80, 24)):
        app = SaysoApp(Model(new_link()))
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(app.model.link.run, app.receive)
            async with app.run_test(size=size, notifications=True) as pilot:
                user = User(pilot)
                await user.until(lambda: app.model.loaded and app.drawn.is_set())
                yield user
            tasks.cancel_scope.cancel()

    return start


@pytest.fixture(autouse=True)
def no_agents_on_the_path(home, monkeypatch):
    """Keeps the notice about newly found agents from covering the screen."""
    monkeypatch.setattr("sayso.agents.base.shutil.which", lambda _: None)
