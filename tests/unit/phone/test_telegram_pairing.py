"""Pairing with Telegram, against the stand-in."""

import socket

import pytest

from sayso.phone.channel import PhoneError
from sayso.phone.services.telegram import pairing
from sayso.phone.services.telegram.pairing import pair
from sayso.phone.settings import DEFAULT_DELAY
from tests.support.telegram_service import GROUP, TelegramService

pytestmark = pytest.mark.anyio


@pytest.fixture
def service():
    with TelegramService() as service:
        yield service


def never(invitation):
    raise AssertionError("the user was invited")


@pytest.mark.parametrize("pasted", ["{}", "  {}\n", '"{}"', "“bot{}”", "Bot {}"])
async def test_following_the_link_pairs_the_account(service, pasted):
    def invite(invitation):
        assert "Start" in invitation.instruction
        service.accept(invitation.link)

    settings = await pair(pasted.format(service.token), invite, api=service.url)
    assert settings == service.settings(after=DEFAULT_DELAY)


async def test_only_the_fresh_code_in_a_private_chat_pairs(service):
    links = []

    def invite(invitation):
        for old in links:
            service.accept(old, stranger=True)
        links.append(invitation.link)
        service.post("/start", stranger=True)
        service.post("/start 不对", stranger=True)
        service.accept(f"{invitation.link}x", stranger=True)
        service.accept(invitation.link, stranger=True, chat=GROUP)
        service.accept(invitation.link, stranger=True, forward_origin={"type": "hidden_user"})
        service.accept(invitation.link)

    for _ in range(2):
        assert await pair(service.token, invite, api=service.url) == service.settings(after=DEFAULT_DELAY)
    assert set(service.api.calls) == {"getMe", "getUpdates"}


async def test_pairing_gives_up_when_nobody_comes(service, monkeypatch):
    monkeypatch.setattr(pairing, "WAIT_MINUTES", 0.001)
    with pytest.raises(PhoneError, match="nobody tapped Start"):
        await pair(service.token, lambda _: None, api=service.url)


@pytest.mark.parametrize("pasted", ["", "@my_bot", "123", "1:a/../b", "１:a"])
async def test_what_is_no_bot_token_is_sent_nowhere(service, pasted):
    with pytest.raises(PhoneError, match="not a bot token"):
        await pair(pasted, never, api=service.url)
    assert not service.api.calls


async def test_an_unknown_bot_token_is_refused_and_not_quoted(service):
    with pytest.raises(PhoneError, match="does not know that bot token") as caught:
        await pair("1:mistyped", never, api=service.url)
    assert "mistyped" not in str(caught.value)


async def test_a_webhook_is_found_before_the_invitation_and_left_alone(service):
    service.api.webhook = "https://example.invalid/hook"
    with pytest.raises(PhoneError, match="has a webhook"):
        await pair(service.token, never, api=service.url)
    assert service.api.calls == ["getMe", "getUpdates"]


async def test_a_hub_on_the_same_bot_is_named(service):
    def invite(_):
        service.api.canned["getUpdates"] = 409, b'{"ok": false, "description": "Conflict: terminated"}'

    with pytest.raises(PhoneError, match="Stop it while you pair"):
        await pair(service.token, invite, api=service.url)


async def test_the_proxy_is_used_and_stored(service):
    """The stand-in is the proxy too, and nothing listens at `api`."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        api = f"http://127.0.0.1:{closed.getsockname()[1]}"
        settings = await pair(service.token, lambda it: service.accept(it.link), api=api, proxy=service.url)
    assert (settings.api, settings.proxy) == (api, service.url)
