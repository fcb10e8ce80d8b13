"""The settings for phone channels. Every service's address is replaced by one on loopback."""

import re
import subprocess
import sys

import pytest

from sayso.phone import adding, channels_file, qr_code
from tests.support.config_text import put
from tests.support.feishu_service import FeishuService
from tests.support.ntfy_service import NtfyService
from tests.support.telegram_service import TelegramService

pytestmark = pytest.mark.anyio

SMALL = (40, 20)


@pytest.fixture(autouse=True)
def no_real_addresses(monkeypatch):
    for name in ("SUGGESTED_NTFY_SERVER", "TELEGRAM_API", "FEISHU_API"):
        monkeypatch.setattr(adding, name, "unused://")


@pytest.fixture
def ntfy():
    with NtfyService() as service:
        yield service


@pytest.fixture
def telegram(monkeypatch):
    with TelegramService() as service:
        monkeypatch.setattr(adding, "TELEGRAM_API", service.url)
        yield service


@pytest.fixture
def feishu(monkeypatch):
    with FeishuService() as service:
        monkeypatch.setattr(adding, "FEISHU_API", service.api)
        yield service


def words(user):
    return " ".join(user.text().split())


async def reads(user, *texts):
    """However the lines are wrapped."""
    await user.until(lambda: all(text in words(user) for text in texts))


async def choose(user, label):
    await user.until(lambda: "▌" in user.text())
    while label not in next(row for row in user.text().splitlines() if row.startswith("▌")):
        await user.press("down")
    await user.press("enter")


async def open_phones(user):
    await user.press("s")
    await user.sees("All found agents")
    await choose(user, "Phone")
    await user.sees("+ Telegram")


async def begin_adding(user, label):
    await open_phones(user)
    await choose(user, label)
    await user.sees("go on")


async def pastes(user, text):
    user.app.screen.focused.value = text
    await user.settle()


def link_on(user):
    """It may be broken over several rows."""
    rows = re.search(r"(?m)^ (http\S+ *\n( \S+ *\n)*)", user.text())[1]
    return "".join(rows.split())


async def test_the_suggested_topic_gets_nothing_until_the_user_confirms(start, ntfy, monkeypatch):
    monkeypatch.setattr(adding, "suggest_ntfy_url", lambda: ntfy.url)
    async with start(SMALL) as user:
        await begin_adding(user, "+ ntfy")
        await reads(user, "will see the commands and diffs", "Whoever knows the topic", "@HOST/TOPIC")
        await user.sees(ntfy.url[-30:])
        await user.press("enter", "enter", "enter")
        await reads(user, "to 127.0.0.1?")
        await user.waits(2)
        await user.press("n")
        await user.sees("go on")
        assert (channels_file.load(), ntfy.messages) == ({}, [])

        await user.press("enter")
        await user.answers("y")
        await reads(user, "Saved as ntfy.", "A test message was sent.", "Subscribe")
        assert link_on(user) == ntfy.url
        assert channels_file.load() == {"ntfy": ntfy.settings(after=30)}
        assert len(ntfy.messages) == 1
        await user.press("escape")
        await reads(user, "▌ntfy ‹ 30s › working")


async def test_a_bad_url_is_explained_and_a_login_never_shown(start):
    with NtfyService(private=True) as ntfy:
        async with start((100, 45)) as user:
            await begin_adding(user, "+ ntfy")
            await pastes(user, f"{ntfy.url}?auth=1")
            await user.press("enter")
            await reads(user, "the URL must end with the topic")
            assert ntfy.token not in user.text()
            await pastes(user, ntfy.url)
            await user.press("enter")
            await user.answers("y")
            await user.sees("A test message was sent.", "█████")
            assert ntfy.token not in user.text()
            assert channels_file.load() == {"ntfy": ntfy.settings(after=30)}


async def test_telegram_shows_its_code_only_where_all_of_it_fits(start, telegram):
    async with start(SMALL) as user:
        await begin_adding(user, "+ Telegram")
        await reads(user, "will see the commands", "Not tried against the real service", "another machine.")
        await pastes(user, "12:wrong")
        await user.press("enter")
        await reads(user, "does not know that bot token")
        await pastes(user, telegram.token)
        assert telegram.token[-8:] not in user.text()
        await user.press("enter")
        await user.sees("A larger pane would show a QR code")
        link = link_on(user)
        for size in [(40, 30), (80, 24)]:
            await user.pilot.resize_terminal(*size)
            await user.sees(*qr_code.rows(link, *size))
        await user.pilot.resize_terminal(80, 20)
        await user.stops_seeing("█████")

        telegram.accept(link)
        await reads(user, "Saved as telegram.", "A test message was sent.")
        assert channels_file.load() == {"telegram": telegram.settings(after=30)}


async def test_a_card_may_cover_a_pairing_but_not_a_field(start, fake, telegram):
    agent = fake()
    async with start((100, 40)) as user:
        await begin_adding(user, "+ Telegram")
        hook = agent.ask("make deploy")
        await user.sees("1 request waits")
        await user.types("y", gap=1)
        await pastes(user, telegram.token)
        await user.press("enter")
        await user.sees("make deploy")
        await user.press("y")
        await user.waits(2)
        assert hook.waiting
        await user.answers("n")
        assert (await user.decision(hook))["behavior"] == "deny"
        await user.waits_for(lambda: "make deploy" not in user.text(), 5)
        await user.sees("https://t.me/")
        telegram.accept(link_on(user))
        await reads(user, "Saved as telegram.")


async def test_feishu_is_cancelled_and_then_paired(start, feishu):
    async with start((160, 45)) as user:
        await begin_adding(user, "+ Feishu / Lark")
        await user.press("enter")
        await user.sees("█████")
        await user.press("escape")
        await user.until(lambda: not any(worker.name == "_pair" for worker in user.app.workers))
        assert channels_file.load() == {}
        await user.press("enter")
        await user.sees("go on")
        await user.press("enter")
        await user.sees("█████")
        feishu.accept(link_on(user))
        await reads(user, "Saved as feishu.", "A test message was sent.")
        assert channels_file.load() == {"feishu": feishu.settings(after=30)}


async def test_feishu_takes_an_app_that_was_made_by_hand(start, feishu):
    app = feishu.settings(after=30)
    async with start(SMALL) as user:
        await begin_adding(user, "+ Feishu, with your own app")
        await user.press("pagedown")
        await reads(user, "publish a version.")
        await pastes(user, app.app_id)
        await user.press("enter")
        await pastes(user, app.app_secret)
        assert app.app_secret[-8:] not in user.text()
        await user.press("enter")
        await reads(user, "this code:")
        feishu.write(re.search(r"code: (\d+)", words(user))[1])
        await reads(user, "Saved as feishu.")
        assert channels_file.load() == {"feishu": app}


async def test_a_channel_is_tested_delayed_and_removed(start, ntfy):
    channels_file.add(ntfy.settings(after=45))
    async with start(SMALL) as user:
        await open_phones(user)
        await reads(user, "▌ntfy ‹ 45s › working")
        await user.press("right", "right")
        await user.sees("‹ 2m ›")
        assert channels_file.load() == {"ntfy": ntfy.settings(after=120)}
        await user.press("t")
        await reads(user, "a test message was sent")
        assert len(ntfy.messages) == 1
        ntfy.fail("down")
        await reads(user, "‹ 2m › down")
        await user.press("x")
        await user.sees("Remove ntfy?")
        await user.answers("y")
        await user.stops_seeing("‹ 2m ›")
        assert channels_file.load() == {}


async def test_leaving_before_a_slow_server_answers_loses_nothing(start, ntfy):
    ntfy.fail("slow")
    async with start(SMALL) as user:
        await begin_adding(user, "+ ntfy")
        await pastes(user, ntfy.url)
        await user.press("enter")
        await user.answers("y")
        await user.sees("Sending a test message")
        await user.press("escape")
        await user.sees("+ ntfy")
        ntfy.fail(None)
        await user.until(lambda: not any(worker.group == "writes" for worker in user.app.workers))
        await reads(user, "▌ntfy ‹ 30s › working")
        assert len(ntfy.messages) == 1


async def test_a_broken_file_is_shown_and_nothing_is_added_to_it(start):
    put("token = 12:s3cret", "phone.toml")
    async with start((160, 45)) as user:
        await open_phones(user)
        await user.sees("phone.toml:1: ")
        await user.press("enter")
        await user.until(lambda: user.app.screen.query("Toast"))
        assert "+ Telegram" in user.text()
        assert "s3cret" not in user.text()


def test_the_settings_load_no_library_of_the_extra():
    code = "import sys, sayso.ui.settings.screen; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "sayso.ui.settings.phone.channels" in loaded
    assert not {"httpx", "segno"} & set(loaded)
