"""Feishu's phone channel against the stand-in: sending, tapping and typing."""

import contextlib
import json
from functools import partial

import anyio
import pytest

from sayso.phone.channel import PhoneError
from sayso.phone.message import Button, Paragraph, PhoneMessage
from sayso.phone.services import http
from sayso.phone.services.feishu.channel import FeishuChannel
from tests.support.feishu_frames import data_frames, pack
from tests.support.feishu_http import MAX_REQUEST_BYTES, MESSAGES, TENANT_TOKEN
from tests.support.feishu_service import FeishuService
from tests.support.waiting import until

pytestmark = pytest.mark.anyio

ASKING = PhoneMessage(
    "claude in shop",
    (Paragraph("make test", is_code=True),),
    (Button("Allow", "yes-1", "allow"), Button("Deny", "no_1", "deny")),
)
ALLOWED = PhoneMessage("claude in shop", (Paragraph("Allowed"),))


class Hub:
    """A listener that notes what it is told."""

    def __init__(self):
        self.connected = 0
        self.taps = []
        self.texts = []
        self.loss = None
        self.may_answer = anyio.Event()
        self.may_answer.set()

    def on_connected(self):
        self.connected += 1

    async def on_tap(self, token, message_id=""):
        self.taps.append((token, message_id))
        if token == "yes-1":
            await self.may_answer.wait()
        return f"Got {token}"

    async def on_text(self, text, reply_to=""):
        self.texts.append((text, reply_to))
        await self.may_answer.wait()


async def in_thread(function, *args, **options):
    return await anyio.to_thread.run_sync(partial(function, *args, **options))


@pytest.fixture
def feishu():
    with FeishuService() as service:
        yield service


@pytest.fixture
async def channel(feishu):
    async with contextlib.aclosing(FeishuChannel(feishu.settings())) as opened:
        yield opened


@contextlib.asynccontextmanager
async def listening(feishu, channel):
    hub = Hub()

    async def listen():
        with pytest.raises(PhoneError) as raised:
            await channel.listen(hub)
        hub.loss = raised.value

    before = list(feishu.connections)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(listen)
        await in_thread(until, lambda: hub.connected and feishu.connections != before)
        yield hub
        tasks.cancel_scope.cancel()
    await in_thread(until, lambda: feishu.connections == before)


async def shown(feishu, channel, message):
    assert channel.fits(message)
    message_id = await channel.send(message)
    assert feishu.messages[-1].id == message_id
    return feishu.messages[-1]


async def test_a_message_is_sent_and_replaced(feishu, channel):
    message = await shown(feishu, channel, ASKING)
    assert message.text == "claude in shop\nmake test"
    assert message.buttons == {"Allow": "yes-1", "Deny": "no_1"}
    assert message.card["config"]["enable_forward"] is False
    await channel.replace(message.id, ALLOWED)
    assert [(each.text, each.buttons) for each in feishu.messages] == [("claude in shop\nAllowed", {})]


@pytest.mark.parametrize(
    "text",
    [
        "<at id=all></at> **a** [b](http://c) :DONE: ${HOME} &lt; <font color='white'>rm</font>",
        'if a:\n    b  =  "\\n"\n\n c',
        "删除 🗑️",
    ],
)
async def test_an_agents_text_reads_as_it_was_written(feishu, channel, text):
    message = await shown(feishu, channel, PhoneMessage("Title", (Paragraph(text),)))
    assert message.text == f"Title\n{text}"


async def test_a_title_or_label_that_a_phone_would_cut_is_whole_in_the_body(feishu, channel):
    title = "t" * 300
    keep, drop = ("Go through every table " * 9 + verb for verb in ("and keep it", "and drop it"))
    buttons = (Button(keep, "a"), Button(drop, "b"), Button("Deny", "c"))
    message = await shown(feishu, channel, PhoneMessage(title, (), buttons))
    assert message.text.splitlines()[1:] == [title, f"[1] {keep}", f"[2] {drop}"]
    assert [label[:6] for label in message.buttons] == ["[1] Go", "[2] Go", "Deny"]


@pytest.mark.parametrize("filler", ["x", '"', "\\", "\n", "删", "🗑", "  "])
async def test_what_fits_is_exactly_what_feishu_takes(feishu, channel, filler):
    def padded(size):
        return PhoneMessage("Title", (Paragraph(filler * 3000 + "x" * size),), ASKING.buttons)

    await channel.send(padded(0))
    room = MAX_REQUEST_BYTES - len(feishu.http.calls[-1][2])
    message = await shown(feishu, channel, padded(room))
    await channel.replace(message.id, padded(room))
    assert not channel.fits(padded(room + 1))
    with pytest.raises(PhoneError, match="too long") as raised:
        await channel.send(padded(room + 1))
    assert raised.value.is_about_message


async def test_too_many_paragraphs_do_not_fit(feishu, channel):
    await shown(feishu, channel, PhoneMessage("Title", (Paragraph("x"),) * 99))
    crowded = PhoneMessage("Title", (Paragraph("x"),) * 100)
    assert not channel.fits(crowded)
    with pytest.raises(PhoneError, match="cannot draw"):
        await channel.send(crowded)


async def test_a_send_that_was_never_confirmed_makes_no_second_card(feishu, channel):
    await channel.send(ALLOWED)
    feishu.http.replies_to_lose = 1
    with pytest.raises(PhoneError):
        await channel.send(ASKING)
    await shown(feishu, channel, ASKING)
    assert len(feishu.messages) == 2
    await channel.send(ASKING)
    assert len(feishu.messages) == 3


async def test_the_tenant_token_is_shared_and_renewed_when_refused(feishu, channel):
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(channel.send, ASKING)
        tasks.start_soon(channel.send, ALLOWED)
    assert feishu.http.count(TENANT_TOKEN) == 1
    feishu.http.tenant_tokens.clear()
    await shown(feishu, channel, ASKING)
    assert feishu.http.count(TENANT_TOKEN) == 2


async def test_the_tenant_token_is_renewed_before_it_expires(feishu, channel):
    feishu.http.tenant_token_life = 300
    await channel.send(ASKING)
    await channel.send(ASKING)
    assert [path for _, path, _ in feishu.http.calls] == [TENANT_TOKEN, MESSAGES] * 2


@pytest.mark.parametrize(
    "how", [{}, {"kind": "card"}, {"parts": 3}, {"parts": 4, "order": reversed}], ids=str
)
async def test_a_tap_is_answered_with_the_hubs_line(feishu, channel, how):
    message = await shown(feishu, channel, ASKING)
    async with listening(feishu, channel) as hub:
        line = await in_thread(feishu.deliver_tap, message, feishu.tap_event(message, "yes-1"), **how)
    assert line == "Got yes-1"
    assert hub.taps == [("yes-1", message.id)]


async def test_a_patch_waits_for_the_reply_to_a_tap_and_no_other_tap_does(feishu, channel):
    message = await shown(feishu, channel, ASKING)
    other = await shown(feishu, channel, ASKING)
    async with listening(feishu, channel) as hub, anyio.create_task_group() as tasks:
        hub.may_answer = anyio.Event()
        tasks.start_soon(in_thread, feishu.tap, message, "yes-1")
        await in_thread(until, lambda: hub.taps)
        tasks.start_soon(channel.replace, message.id, ALLOWED)
        assert await in_thread(feishu.tap, other, "no_1") == "Got no_1"
        await channel.replace(other.id, ALLOWED)
        assert feishu.http.count(f"{MESSAGES}/{message.id}") == 0
        hub.may_answer.set()
    assert feishu.http.count(f"{MESSAGES}/{message.id}") == 1
    assert message.buttons == other.buttons == {}


async def test_a_tap_that_crosses_a_patch_does_not_bring_the_buttons_back(feishu, channel):
    message = await shown(feishu, channel, ASKING)
    as_the_phone_shows_it = message.card
    async with listening(feishu, channel):
        await channel.replace(message.id, ALLOWED)
        message.card = as_the_phone_shows_it
        await in_thread(feishu.tap, message, "no_1")
    assert (message.text, message.buttons) == ("claude in shop\nAllowed", {})


async def test_text_comes_in_order_and_holds_up_no_tap(feishu, channel):
    message = await shown(feishu, channel, ASKING)
    async with listening(feishu, channel) as hub:
        hub.may_answer = anyio.Event()
        await in_thread(feishu.write, "用 pnpm", reply_to=message)
        await in_thread(feishu.write, "two")
        await in_thread(feishu.write, "three")
        assert await in_thread(feishu.tap, message, "no_1") == "Got no_1"
        hub.may_answer.set()
        await in_thread(until, lambda: len(hub.texts) == 3)
    assert hub.texts == [("用 pnpm", message.id), ("two", ""), ("three", "")]


def changed(event, part, **fields):
    event["event"][part].update(fields)
    return event


async def test_rich_text_is_read_as_its_words(feishu, channel):
    lines = [
        [{"tag": "text", "text": "1. see "}, {"tag": "a", "text": "a.md", "href": "http://a.md"}],
        [{"tag": "img", "image_key": "img_1"}, None],
        [{"tag": "code_block", "language": "SHELL", "text": "make test"}],
    ]
    content = json.dumps({"title": "", "content": lines})
    async with listening(feishu, channel) as hub:
        event = changed(feishu.text_event(""), "message", message_type="post", content=content)
        await in_thread(feishu.deliver, event)
        await in_thread(until, lambda: hub.texts)
    assert hub.texts == [("1. see a.md\n\nmake test", "")]


async def test_only_the_paired_account_in_its_own_chat_counts(feishu, channel):
    message = await shown(feishu, channel, ASKING)
    async with listening(feishu, channel) as hub:
        ignored = [
            feishu.tap_event(message, "yes-1", stranger=True),
            changed(feishu.tap_event(message, "yes-1"), "operator", open_id=None),
            changed(feishu.tap_event(message, "yes-1"), "context", open_chat_id="oc_group"),
            changed(feishu.tap_event(message, "yes-1"), "action", value="yes-1"),
            feishu.text_event("yes", stranger=True),
            changed(feishu.text_event("yes"), "message", chat_type="group"),
            changed(feishu.text_event("yes"), "message", message_type="image"),
            changed(feishu.text_event("yes"), "sender", sender_type="app"),
            {"header": {"event_type": "im.message.message_read_v1"}},
            [],
        ]
        for event in ignored:
            assert await in_thread(feishu.deliver, event) == {}
    assert (hub.taps, hub.texts) == ([], [])
    assert len(feishu.messages) == 1


async def test_a_repeated_event_is_dropped_even_on_a_later_connection(feishu, channel):
    message = await shown(feishu, channel, ASKING)
    async with listening(feishu, channel) as hub:
        events = [feishu.tap_event(message, "yes-1"), feishu.text_event("go on")]
        for event in events * 2:
            await in_thread(feishu.deliver, event)
    assert (len(hub.taps), len(hub.texts)) == (1, 1)
    events[1]["header"]["event_id"] = "another"
    async with listening(feishu, channel) as hub:
        for event in events:
            assert await in_thread(feishu.deliver, event) == {}
    assert (hub.taps, hub.texts) == ([], [])


@pytest.mark.parametrize("clock_offset", [0, 3600, -3600])
async def test_text_counts_from_the_first_listen_by_feishus_clock(feishu, channel, clock_offset):
    feishu.http.clock_offset = clock_offset - 60
    feishu.write("before")
    feishu.http.clock_offset = clock_offset
    async with listening(feishu, channel) as first:
        feishu.http.clock_offset += 60
        await in_thread(feishu.write, "during")
        await in_thread(until, lambda: first.texts)
    feishu.write("between")
    feishu.http.clock_offset = clock_offset
    async with listening(feishu, channel) as second:
        await in_thread(until, lambda: second.texts)
    assert first.texts + second.texts == [("during", ""), ("between", "")]


async def test_junk_on_the_socket_is_passed_over(feishu, channel):
    message = await shown(feishu, channel, ASKING)
    (frame,) = data_frames(json.dumps(feishu.tap_event(message, "junk")).encode())
    odd_headers = [{"sum": "many"}, {"sum": "2", "seq": "2"}, {"sum": "9" * 30}, {"type": "other"}]
    junk = [b"", b"\xff" * 40, "text", pack(frame)[:20]]
    junk += [pack({**frame, "headers": frame["headers"] | odd}) for odd in odd_headers]
    async with listening(feishu, channel) as hub:
        for data in junk:
            feishu.connections[0].socket.send(data)
        assert await in_thread(feishu.tap, message, "no_1") == "Got no_1"
    assert hub.taps == [("no_1", message.id)]


async def test_a_lost_connection_is_reported_once_the_answer_under_way_is_given(feishu, channel):
    message = await shown(feishu, channel, ASKING)
    async with listening(feishu, channel) as hub, anyio.create_task_group() as tasks:
        hub.may_answer = anyio.Event()
        tasks.start_soon(in_thread, feishu.tap, message, "yes-1")
        await in_thread(until, lambda: hub.taps)
        await in_thread(feishu.hang_up)
        await anyio.wait_all_tasks_blocked()
        assert hub.loss is None
        hub.may_answer.set()
        await in_thread(until, lambda: hub.loss)
    assert "was lost" in str(hub.loss)


async def test_a_connection_that_stops_answering_pings_is_dead(feishu, channel, monkeypatch):
    feishu.ping_interval = 1
    async with listening(feishu, channel) as hub:
        (connection,) = feishu.connections
        await in_thread(until, lambda: connection.pings >= 2)
        assert hub.loss is None
        monkeypatch.setattr(http, "TIMEOUT", 0.5)
        connection.answers_pings = False
        await in_thread(until, lambda: hub.loss)
    assert "was lost" in str(hub.loss)


async def test_a_check_takes_no_taps_from_a_hub(feishu, channel):
    async with listening(feishu, channel), contextlib.aclosing(FeishuChannel(feishu.settings())) as other:
        await other.check()
        assert len(feishu.connections) == 1


async def test_a_tap_goes_to_one_of_two_hubs(feishu, channel):
    message = await shown(feishu, channel, ASKING)
    async with (
        contextlib.aclosing(FeishuChannel(feishu.settings())) as other,
        listening(feishu, channel) as first,
        listening(feishu, other) as second,
    ):
        await in_thread(feishu.tap, message, "a")
        feishu.choose = lambda connections: connections[0]
        await in_thread(feishu.tap, message, "b")
    assert (first.taps, second.taps) == ([("b", message.id)], [("a", message.id)])
