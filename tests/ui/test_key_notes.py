"""A view tells the hub of the user's keys."""

import time

import anyio
import pytest
from textual import events

from sayso.client import blocking
from sayso.config import config_file
from sayso.hub.presence import Presence
from sayso.protocol.commands import IsAway, NoteKey

pytestmark = pytest.mark.anyio


async def until_away(user):
    with anyio.fail_after(60):
        while not await user.app.model.link.send(IsAway()):
            await anyio.sleep(0.05)


def last_key(user):
    return user.app.model.snapshot.presence.last_key


async def test_a_view_that_starts_counts_as_a_key(start):
    async with start() as user:
        await user.until(lambda: last_key(user))
        assert not await user.app.model.link.send(IsAway())


@pytest.mark.parametrize("kind", [events.Key, events.MouseDown, events.MouseScrollDown])
async def test_a_key_a_click_or_the_wheel_ends_being_away(start, kind):
    config_file.save("away_after", "1s")
    async with start() as user:
        await user.until(lambda: last_key(user))
        await until_away(user)
        before = time.time()
        if kind is events.Key:
            await user.press("j")
        else:
            user.app.post_message(kind(None, 1, 1, 0, 0, 1, False, False, False))
        await user.until(lambda: last_key(user) >= before)


async def test_many_keys_make_few_commands(start):
    began = time.time()
    async with start() as user:
        sent = []
        user.app.model.link.on_sent = sent.append
        await user.press(*30 * "j")
        assert sent.count(NoteKey()) <= 1 + (time.time() - began) / 10


async def test_a_hub_that_lacks_the_command_costs_no_key_and_no_toast(start, monkeypatch):
    monkeypatch.delattr(Presence, "note_key")
    async with start() as user:
        await user.until(lambda: not any(worker.group == "key notes" for worker in user.app.workers))
        await user.press("l")
        await user.sees("No request has been recorded")
        assert not user.app.model.recent_toasts()


async def test_the_hub_of_an_heir_knows_of_a_key_in_another_view(sayso, start):
    sayso.serve(watched=False)
    async with start() as user:
        await user.until(lambda: last_key(user))
        before = time.time()
        blocking.send(NoteKey())
        await user.until(lambda: last_key(user) >= before)
        last = user.app.model.snapshot
        await anyio.to_thread.run_sync(sayso.stop)
        await user.until(lambda: user.app.model.snapshot is not last and not user.app.model.link.trouble)
        assert not await user.app.model.link.send(IsAway())
        assert last_key(user) == last.presence.last_key
