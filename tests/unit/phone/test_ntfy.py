"""The ntfy channel, against the real server."""

import contextlib

import anyio
import pytest

from sayso.phone.channel import PhoneError
from sayso.phone.message import Button, Paragraph, PhoneMessage
from sayso.phone.services import http
from sayso.phone.services.ntfy import NtfyChannel, parse_url
from sayso.phone.settings import NtfySettings
from tests.support.ntfy_service import TOPIC, NtfyService
from tests.support.waiting import until

pytestmark = pytest.mark.anyio

ASKING = PhoneMessage("Codex · shop", (Paragraph("echo *a* <b>", is_code=True),), (Button("Allow", "t0ken"),))


class Taps:
    def __init__(self):
        self.connected = anyio.Event()
        self._sender, self.tokens = anyio.create_memory_object_stream(10)

    def on_connected(self):
        self.connected.set()

    async def on_tap(self, token, message_id=""):
        await self._sender.send(token)
        return ""


@contextlib.asynccontextmanager
async def listening(channel):
    taps = Taps()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(channel.listen, taps)
        await taps.connected.wait()
        yield taps
        tasks.cancel_scope.cancel()


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("https://ntfy.example/topic", "https://ntfy.example/topic"),
        (" 'ntfy.example/topic/'\n", "https://ntfy.example/topic"),
        ("HTTP://:tk_1@ntfy.example:81/under/topic", "http://:tk_1@ntfy.example:81/under/topic"),
    ],
)
def test_a_url_is_read_as_people_paste_it(typed, stored):
    assert parse_url(typed) == stored


@pytest.mark.parametrize(
    "typed",
    [
        "s3cret",
        "ntfys://ntfy.example/s3cret",
        "https://ntfy.example/s3cret?auth=x",
        "https://ntfy.example/s3cret topic",
        "https://ntfy.example:s3cret/topic",
        "https://[s3cret/topic",
        "https://ntfy.example/" + "s3cret" * 10,
    ],
)
def test_a_bad_url_is_refused_and_not_quoted(typed):
    with pytest.raises(PhoneError, match=r"(?i)topic") as refusal:
        parse_url(typed)
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize("private", [False, True])
async def test_a_tap_comes_back_and_the_message_loses_its_buttons(private):
    with NtfyService(private=private) as service:
        async with contextlib.aclosing(NtfyChannel(service.settings())) as channel:
            await channel.check()
            async with listening(channel) as taps:
                message_id = await channel.send(ASKING)
                [message] = service.messages
                assert (message.text, message.buzzed) == ("Codex · shop\necho *a* <b>", True)
                service.tap(message, message.buttons["Allow"])
                assert await taps.tokens.receive() == "t0ken"
            await channel.replace(message_id, PhoneMessage("Allowed"))
        [message] = service.messages
        assert (message.text.split()[0], message.buttons) == ("Allowed", {})
        assert "tk_" not in str(service.published)
        assert service.published[-1]["priority"] < 3


async def test_a_tap_between_two_connections_is_not_lost():
    with NtfyService() as service:
        async with contextlib.aclosing(NtfyChannel(service.settings())) as channel:
            async with listening(channel):
                await channel.send(ASKING)
            service.tap(service.messages[0], "t0ken")
            async with listening(channel) as taps:
                assert await taps.tokens.receive() == "t0ken"


@pytest.mark.parametrize("character", ["a", "<", "語", "\n."])
async def test_the_longest_text_that_fits_arrives_whole(character):
    def message(count):
        return PhoneMessage("Title", (Paragraph("." + character * count),), ASKING.buttons * 3)

    with NtfyService() as service:
        async with contextlib.aclosing(NtfyChannel(service.settings())) as channel:
            longest = message(next(count for count in range(5000, 0, -10) if channel.fits(message(count))))
            await channel.send(longest)
        assert service.messages[0].text == f"Title\n{longest.body[0].text}"


async def test_less_fits_where_firebase_carries_two_copies():
    message = PhoneMessage("Title", (Paragraph("a" * 2000),))
    for host, fits in (("ntfy.example", True), ("ntfy.sh", False)):
        async with contextlib.aclosing(NtfyChannel(NtfySettings(url=f"https://{host}/topic"))) as channel:
            assert channel.fits(message) is fits


async def test_each_failure_names_its_cure_and_no_secret():
    async def failure_of(url, call):
        async with contextlib.aclosing(NtfyChannel(NtfySettings(url=url))) as channel:
            with pytest.raises(PhoneError) as failure:
                await call(channel)
        assert "s3cret" not in str(failure.value)
        assert "tk_" not in str(failure.value)
        return str(failure.value)

    def send(channel):
        return channel.send(ASKING)

    def listen(channel):
        return channel.listen(Taps())

    with NtfyService(private=True) as service:
        no_login = service.url.replace(f":{service.token}@", "")
        assert "does not let Sayso write" in await failure_of(no_login, send)
        assert "does not let Sayso read" in await failure_of(no_login, listen)
        assert "does not answer as ntfy" in await failure_of(service.url.replace(TOPIC, f"a/b/{TOPIC}"), send)
        service.admin("access", "--reset", "everyone")
        assert "ntfy access everyone" in await failure_of(service.url, NtfyChannel.check)
        service.admin("token", "remove", "sayso", service.token)
        assert "refuses the login" in await failure_of(service.url, listen)
        service.fail("down")
        assert "cannot be reached" in await failure_of(service.url, send)

    with NtfyService(burst=1) as service:
        async with contextlib.aclosing(NtfyChannel(service.settings())) as channel:
            await channel.send(ASKING)
        assert "rate-limiting" in await failure_of(service.url, send)


async def test_a_send_that_timed_out_and_arrived_all_the_same_is_not_doubled(monkeypatch):
    monkeypatch.setattr(http, "TIMEOUT", 2.0)
    with NtfyService() as service:
        async with contextlib.aclosing(NtfyChannel(service.settings())) as channel:
            service.fail("slow")
            with pytest.raises(PhoneError, match="too slow"):
                await channel.send(ASKING)
            service.fail(None)
            until(lambda: service.published)
            await channel.send(ASKING)
            assert len(service.messages) == 1
            await channel.send(ASKING)
            assert len(service.messages) == 2


async def test_a_message_that_is_only_a_title_says_no_more():
    with NtfyService() as service:
        async with contextlib.aclosing(NtfyChannel(service.settings())) as channel:
            await channel.send(PhoneMessage("Nothing more to see"))
        assert [message.text.strip() for message in service.messages] == ["Nothing more to see"]
