"""Each word of what a card approves can be brought on screen, at any width."""

import json
import re

import pytest

from sayso.agents import entry
from sayso.core.modes import Mode
from sayso.storage import paths
from sayso.ui.card.forms.questions import QuestionsForm
from sayso.ui.widgets.document import Document
from tests.support.card_payloads import KINDS, Words
from tests.support.fake_agent import Hook, enable

pytestmark = pytest.mark.anyio
SEEDS = range(1)  # each gives other words and sizes
NARROWEST = 18


def send(fake, kind, fields):
    """Through the installed launcher and relay, which speak for a plugin too."""
    enable(kind.agent, Mode.GATE if kind.agent == "pi" else None)
    agent = fake(kind.agent, hooks=False)
    payload = {"session_id": agent.session_id, "cwd": str(agent.cwd), **fields}
    command = entry.command(paths.launcher(), kind.agent, kind.event, asks=True)
    agent.hooks.append(Hook(command, json.dumps(payload).encode(), agent.env))
    return agent.hooks[-1]


def body_of(user):
    return user.app.screen.query_one(Document)


async def read_body(user):
    """The body's rows as the screen shows them, a page at a time."""
    body = body_of(user)
    await user.until(lambda: body.complete)
    await user.settle()
    await user.press("home")
    rows = {}
    while True:
        region = body.scrollable_content_region
        top = body.scroll_offset.y
        for y, strip in enumerate(user.strips()[region.y : region.bottom]):
            rows[top + y] = strip.crop(region.x, region.right).text
        if not body.off_screen[1]:
            return [rows[index] for index in range(len(rows))]
        await user.press("pagedown")
        assert body.scroll_offset.y > top, f"it does not scroll:\n{user.text()}"


async def read_card(user):
    """All that the card can show, without the spaces and marks that wrapping puts into a word."""
    rows = [user.text(), *await read_body(user)]
    form = user.app.screen._form
    if isinstance(form, QuestionsForm):
        for _ in form.detail.questions:
            await user.pauses()
            await user.press("right")
            rows += await read_body(user)
        for _ in form.detail.questions:
            await user.press("left")
    return re.sub(r"[\s▌]", "", "".join(rows))


async def missing(user, words):
    shown = await read_card(user)
    return [word for word in words if word not in shown]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", KINDS)
async def test_each_word_can_be_brought_on_screen(fake, start, name, seed):
    kind = KINDS[name]
    words = Words(f"{name} {seed}")
    fields = kind.make(words)
    wide = (words.random.randint(41, 160), words.random.randint(12, 50))
    narrow = (words.random.randint(NARROWEST, 40), words.random.randint(30, 70))
    async with start(wide) as user:
        send(fake, kind, fields)
        await user.pauses()
        if kind.opened_by:
            await user.answers(kind.opened_by)
            await user.sees("Allow this, and from now on")
        if name == "grant":  # the agent's own suggestion, which is spelled out once it is chosen
            await user.pauses()
            await user.press("up")
        assert await missing(user, words.shown) == []
        await user.pilot.resize_terminal(*narrow)
        assert await missing(user, words.shown) == []


@pytest.mark.parametrize("size", [(NARROWEST, 8), (10, 30)])
async def test_the_smallest_panes_lose_nothing(fake, start, size):
    words = Words(0)
    agent = fake(project=words.plain())
    async with start(size) as user:
        agent.ask(
            tool="Write", tool_input={"file_path": "a", "content": f"{words.line()} 漢字 {words.any()}"}
        )
        await user.pauses()
        assert await missing(user, [*words.shown, "漢字"]) == []


async def test_the_check_notices_text_that_runs_off_the_edge(fake, start, monkeypatch):
    monkeypatch.setattr("sayso.ui.render.lines._end_of_fit", lambda text, width: min(len(text), width))
    agent = fake()
    async with start((40, 20)) as user:
        agent.ask(f"echo {'漢' * 20}hidden seen")
        await user.pauses()
        assert await missing(user, ["echo", "hidden", "seen"]) == ["hidden"]


async def test_arguments_of_any_number_and_depth_are_shown(fake, start):
    agent = fake()
    deep = f'{"[" * 400}"innermost"{"]" * 400}'
    many = "".join(f'"name{number}": "value{number}", ' for number in range(600))
    payload = f'{{"session_id": "s", "tool_name": "t", "tool_input": {{{many}"deep": {deep}}}}}'
    async with start((60, 400)) as user:
        agent.raw("PermissionRequest", payload.encode())
        await user.pauses()
        expected = ["innermost", *(f"{word}{number}" for number in range(600) for word in ("name", "value"))]
        assert await missing(user, expected) == []


@pytest.mark.parametrize(
    ("tool", "tool_input"), [("ExitPlanMode", {"plan": ["x"]}), ("AskUserQuestion", {"questions": [{}]})]
)
async def test_a_dialog_that_no_card_can_show_is_left_to_the_agent(fake, start, tool, tool_input):
    agent = fake()
    async with start() as user:
        assert await user.decision(agent.ask(tool=tool, tool_input=tool_input)) is None
