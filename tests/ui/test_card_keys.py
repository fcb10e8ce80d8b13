"""Timed keys on real cards: each deliberate one counts, and typing answers nothing."""

import pytest
from textual import events

from sayso.protocol.commands import GetStatus
from sayso.ui.key_guard import PAUSE, SETTLING, TYPING_PAUSE
from tests.support import asking
from tests.ui.test_card import ALLOW, queue

pytestmark = pytest.mark.anyio


async def nothing_is_answered(user, *hooks):
    await user.waits(2 * TYPING_PAUSE)
    await user.until(lambda: not [worker for worker in user.app.workers if worker.group == "answers"])
    assert len((await user.app.model.link.send(GetStatus())).requests) == len(hooks)
    assert all(hook.waiting for hook in hooks)


# Deliberate


@pytest.mark.parametrize("pace", [0.5, 0.55, 0.9])
async def test_steady_presses_each_answer_the_card_that_was_showing(fake, start, pace):
    agent = fake()
    keys = "yynyynny"
    async with start() as user:
        hooks = await queue(user, agent, *(f"make-{number}" for number in range(len(keys))))
        await user.pauses()
        for number, key in enumerate(keys):
            await user.sees(f"$ make-{number}")
            await user.press(key)
            if number + 1 < len(keys):
                await user.sees(f"$ make-{number + 1}")
                await user.sees_a_decision_to_make()
            await user.waits(pace)
        behaviours = [(await user.decision(hook))["behavior"] for hook in hooks]
    assert behaviours == ["allow" if key == "y" else "deny" for key in keys]


@pytest.mark.parametrize("command", ["rm -rf build", "make"])
async def test_a_quick_double_press_allows_one_card_and_not_the_next(fake, start, command):
    agent = fake()
    async with start() as user:
        one, two = await queue(user, agent, command, "two")
        await user.pauses()
        await user.types("yy", 0.15)
        await user.waits(PAUSE)
        assert await user.decision(one) == ALLOW
        await user.sees("$ two")
        await nothing_is_answered(user, two)


async def test_a_reason_typed_straight_after_its_key_is_kept(fake, start):
    agent = fake()
    async with start() as user:
        (hook,) = await queue(user, agent, "one")
        await user.pauses()
        for key in (*"ruse x", "backspace", *"pnpm"):  # all at once, as over a slow link
            event = events.Key("space" if key == " " else key, key if len(key) == 1 else None)
            event.time = user.clock.now()
            user.app.post_message(event)
        await user.sees("use pnpm")
        await user.press("enter")
        await user.sees("Press Enter again to deny.")
        await user.waits(PAUSE)
        await user.press("enter")
        await user.waits(PAUSE + 0.1)
        assert await user.decision(hook) == {"behavior": "deny", "message": "use pnpm"}


async def test_a_reason_after_a_pause_needs_one_enter_and_the_next_key_counts(fake, start):
    agent = fake()
    async with start() as user:
        one, two = await queue(user, agent, "one", "two")
        await user.answers("r")
        await user.types("no\n", 0.1)
        assert await user.decision(one) == {"behavior": "deny", "message": "no"}
        await user.sees("$ two")
        await user.sees_a_decision_to_make()
        await user.waits(0.4)
        await user.types("y", 0.5)
        assert await user.decision(two) == ALLOW


async def test_an_edit_typed_straight_after_its_key_is_kept(fake, start):
    agent = fake()
    async with start() as user:
        (hook,) = await queue(user, agent, "make")
        await user.pauses()
        await user.types("e -n\n", 0.05)
        await user.sees("Press Enter again to keep the edit.")
        await user.press("enter")
        await user.sees("$ make -n")
        await user.answers("y")
        assert (await user.decision(hook))["updatedInput"] == {"command": "make -n"}


async def test_always_opens_at_once_and_takes_the_next_key(fake, start):
    agent = fake()
    async with start() as user:
        hook = asking.ask(agent, "make test")
        await user.pauses()
        await user.press("a")
        await user.sees("from now on")
        await user.waits(0.15)
        await user.types("y", 0.5)
        assert (await user.decision(hook))["behavior"] == "allow"


# The wrong pane


@pytest.mark.parametrize(
    "sentence",
    [
        "run any tests",
        "yes do it now",
        "no",
        "add a key",
        "any",
        "edit it",
        "hey",
        "x = 1",
        "go on",
        "y",
        "ay",
    ],
)
@pytest.mark.parametrize("command", ["make test", "rm -rf build"])
async def test_a_sentence_and_enter_answer_nothing(fake, start, command, sentence, monkeypatch):
    agent = fake()
    async with start() as user:
        visits = []
        monkeypatch.setattr(user.app, "go_to", lambda *place: visits.append(place))
        first = asking.ask(agent, "first")
        await user.sees("$ first")
        hooks = [asking.ask(agent, command)]
        await user.sees("1 of 2")
        hooks.append(asking.ask(agent, "last"))
        await user.sees("1 of 3")
        await user.answers("y")
        await user.decision(first)
        await user.pauses()
        await user.types(f"{sentence}\n", 0.12)
        await nothing_is_answered(user, *hooks)
        await user.sees("1 of 2")
        assert not visits


async def test_a_sentence_that_begins_with_a_leaves_no_grant_on_show(fake, start):
    agent = fake()
    async with start() as user:
        asking.ask(agent, "make test")
        await user.pauses()
        await user.types("add it", 0.12)
        await user.sees("Typing is ignored here.", "a always")


async def test_a_second_sentence_does_not_send_the_first_as_a_reason(fake, start):
    agent = fake()
    async with start() as user:
        (hook,) = await queue(user, agent, "one")
        await user.pauses()
        await user.types("run it\n\n", 0.12)
        await user.waits(3)
        await user.types("now", 0.12)
        await user.waits(3)
        await user.press("enter")
        await nothing_is_answered(user, hook)


async def test_a_held_key_answers_nothing(fake, start):
    agent = fake()
    async with start() as user:
        hooks = await queue(user, agent, "rm -rf one", "two")
        await user.pauses()
        await user.types("y", 0.3)
        await user.types(30 * "y", 0.033)
        await nothing_is_answered(user, *hooks)


async def test_a_key_for_a_card_that_has_just_come_says_that_it_did_not_count(fake, start):
    agent = fake()
    async with start() as user:
        (hook,) = await queue(user, agent, "one")
        await user.sees_a_decision_to_make()
        await user.waits(SETTLING - 0.1)
        await user.press("y")
        await user.sees("Key ignored: too soon")
        await nothing_is_answered(user, hook)


async def test_a_cancelled_answer_brings_its_card_back_and_says_so(fake, start):
    agent = fake()
    async with start() as user:
        hooks = await queue(user, agent, "one", "two")
        await user.pauses()
        await user.press("y")
        await user.sees("$ two", "any key cancels")
        await user.press("escape")
        await user.sees("$ one", "Key ignored: another came right after it.")
        await nothing_is_answered(user, *hooks)


async def test_keys_for_a_card_that_has_gone_say_so_and_never_reach_the_next(fake, start):
    dying, other = fake(), fake(project="api")
    async with start() as user:
        await queue(user, dying, "one")
        two = other.ask("two")
        await user.sees("1 of 2")
        await user.pauses()
        dying.kill()
        await user.sees("Settled elsewhere")
        await user.types(8 * "y", 0.55)
        await user.sees("Key ignored: this request has ended.")
        await nothing_is_answered(user, two)


async def test_a_click_cancels_a_pending_answer_like_any_key(fake, start):
    agent = fake()
    async with start() as user:
        hooks = await queue(user, agent, "one", "two")
        await user.pauses()
        await user.press("y")
        await user.sees("$ two")
        await user.clicks("esc board")
        await user.sees("$ one", "Key ignored")
        await user.press("escape", "j")
        await nothing_is_answered(user, *hooks)


@pytest.mark.parametrize(("key", "remark"), [("enter", "Enter never allows"), ("7", "does not take it")])
async def test_a_key_that_does_nothing_here_says_so(fake, start, key, remark):
    async with start() as user:
        await queue(user, fake(), "one")
        await user.answers(key)
        await user.sees(remark)


async def test_a_double_press_cannot_straddle_two_cards(fake, start):
    agent = fake()
    async with start((120, 30)) as user:
        hooks = await queue(user, agent, "rm -rf one", "make two")
        await user.pauses()
        await user.types("y", 0.1)
        await user.clicks("make two")
        await user.types("y", 0.1)
        await nothing_is_answered(user, *hooks)
