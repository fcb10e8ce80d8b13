"""The parts of the phone process that no service can be made to show on demand."""

import contextlib

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.core.request import Offer, Prompt
from sayso.core.risk_label import Risk
from sayso.core.text import visible
from sayso.phone.channel import ConnectionLost, PhoneChannel, PhoneError
from sayso.phone.message import Paragraph
from sayso.phone.process import health
from sayso.phone.process.forms import Surroundings, ToolForm
from sayso.phone.process.health import Health
from sayso.phone.process.page import Choice, Page
from sayso.phone.process.postbox import Post, Postbox
from sayso.protocol.conversation import Task
from sayso.protocol.results import Block, RequestDetail
from sayso.protocol.snapshot import RequestView
from sayso.system.changes import Changes

pytestmark = pytest.mark.anyio

ASKING = Page("Codex · shop", [Paragraph("make")], choices=[Choice("Allow", anyio.lowlevel.checkpoint)])


class ScriptedChannel(PhoneChannel):
    """Each call raises the next of `errors`, for as long as there is one."""

    def __init__(self, *errors):
        self.errors = list(errors)
        self.shown = {}
        self.on_listen = lambda: None

    def _fail(self):
        if self.errors:
            raise self.errors.pop(0)

    def fits(self, message):
        return True

    async def send(self, message):
        self._fail()
        message_id = str(len(self.shown))
        self.shown[message_id] = message
        return message_id

    async def replace(self, message_id, message):
        self._fail()
        self.shown[message_id] = message

    async def listen(self, listener):
        self.on_listen()
        listener.on_connected()
        self._fail()
        await anyio.sleep_forever()

    async def aclose(self):
        pass


@contextlib.asynccontextmanager
async def delivering(channel, *, is_listening=True):
    changes = Changes()
    state = Health(changes)
    state.is_listening.value = is_listening
    postbox = Postbox(channel, state, changes)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(postbox.run)
        yield postbox, state, changes
        tasks.cancel_scope.cancel()


async def test_a_refused_text_still_tells_the_user_that_something_waits():
    channel = ScriptedChannel(PhoneError("its filter refused the text", is_about_message=True))
    async with delivering(channel) as (postbox, state, changes):
        postbox.show(Post(), ASKING)
        await changes.until(lambda: channel.shown)
    [message] = channel.shown.values()
    assert (message.title, message.buttons) == (ASKING.title, ())
    assert "its filter refused the text" in message.body[0].text
    assert state.view("chat").is_working


async def test_buttons_go_once_the_service_is_back_and_count_for_nothing_meanwhile():
    channel = ScriptedChannel()
    async with delivering(channel) as (postbox, state, changes):
        post = Post()
        postbox.show(post, ASKING)
        await changes.until(lambda: post.id)
        channel.errors.append(PhoneError("it is down"))
        postbox.end(post, Page("Expired"))
        await changes.until(lambda: state.view("chat").problem)
        assert postbox.redeem(channel.shown["0"].buttons[0].token) is None
        await changes.until(lambda: state.view("chat").is_working)
    assert (channel.shown["0"].title, channel.shown["0"].buttons) == ("Expired", ())


async def test_nothing_is_sent_while_taps_cannot_come_back_and_what_ended_meanwhile_never_is():
    channel = ScriptedChannel()
    async with delivering(channel, is_listening=False) as (postbox, state, changes):
        ended, waiting = Post(), Post()
        postbox.show(ended, ASKING)
        postbox.show(waiting, ASKING)
        await anyio.wait_all_tasks_blocked()
        postbox.end(ended, Page("Expired"))
        state.is_listening.value = True
        await changes.until(lambda: waiting.id)
    assert [message.title for message in channel.shown.values()] == [ASKING.title]


@pytest.mark.parametrize(("kind", "problem"), [(ConnectionLost, ""), (PhoneError, "it ended")])
async def test_only_a_long_connection_that_is_cut_is_made_again_with_no_problem_shown(
    monkeypatch, kind, problem
):
    monkeypatch.setattr(health, "_STEADY_AFTER", -1)
    changes = Changes()
    state = Health(changes)
    state.on_connected = state.note_connected
    channel = ScriptedChannel(kind("it ended"))
    problems = []
    channel.on_listen = lambda: (problems.append(state.view("chat").problem), changes.publish())
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(state.keep_listening, channel, state)
        await changes.until(lambda: len(problems) == 2)
        tasks.cancel_scope.cancel()
    assert problems == ["", problem]


@given(
    command=st.text(max_size=400), room=st.integers(400, 900), is_risky=st.booleans(), is_chat=st.booleans()
)
def test_a_page_that_leads_to_an_allow_shows_the_whole_command(command, room, is_risky, is_chat):
    def text_of(page):
        return "\n".join(paragraph.text for paragraph in page.paragraphs)

    def fits(page):
        return len(text_of(page)) <= room

    risks = (Risk("deletes", "it deletes files"),) if is_risky else ()
    request = RequestView(
        *("1", "claude", "s", "shop", "/shop", "tool", "Bash", "", "", Prompt.RACING),
        opened=0,
        deadline=None,
        may_be_settled=False,
        risks=risks,
        offers=(Offer.DENY, Offer.REASON),
    )
    detail = RequestDetail((Block("shell", command * 3),), risks)
    page = ToolForm(request, detail, Task(), Surroundings(is_chat, fits, answer=print)).page()
    labels = {choice.label for choice in page.choices}
    assert fits(page)
    assert "Deny" in labels
    if labels != {"Deny"}:
        assert visible(command * 3) in text_of(page)
    if is_risky:
        assert "Allow" not in labels
