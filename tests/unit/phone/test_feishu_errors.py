"""Each way in which Feishu can fail is a PhoneError with its cure, and with no secret."""

import contextlib
import logging
import traceback
from importlib.util import find_spec
from unittest.mock import Mock

import pytest
from msgspec.structs import replace

from sayso.phone.channel import PhoneError
from sayso.phone.message import PhoneMessage
from sayso.phone.services import http
from sayso.phone.services.feishu.channel import FeishuChannel
from tests.support.feishu_http import APP_SECRET, ENDPOINT, MESSAGES, RETRY_AFTER, TENANT_TOKEN
from tests.support.feishu_service import FeishuService

pytestmark = pytest.mark.anyio

HELLO = PhoneMessage("Hello")
CALLS = {
    "send": lambda channel: channel.send(HELLO),
    "replace": lambda channel: channel.replace("om_1", HELLO),
    "listen": lambda channel: channel.listen(Mock(spec=[])),
    "check": lambda channel: channel.check(),
}


@pytest.fixture
def feishu():
    with FeishuService() as service:
        yield service


@pytest.fixture
def failure(feishu, caplog):
    """Makes a call that must fail, and looks for secrets in all that it leaves."""
    caplog.set_level(logging.DEBUG)

    async def call(name, **settings):
        async with contextlib.aclosing(FeishuChannel(replace(feishu.settings(), **settings))) as channel:
            with pytest.raises(PhoneError) as raised:
                await CALLS[name](channel)
        left = "".join(traceback.format_exception(raised.value)) + caplog.text + repr(vars(channel))
        for secret in (APP_SECRET, "ticket=", *feishu.tickets, *feishu.http.tenant_tokens):
            assert secret not in left
        return raised.value

    return call


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    ("how", "words"),
    [
        ("down", "cannot be reached"),
        ("slow", "too slow"),
        ("rate", "rate-limiting"),
        ("revoked", "Run `sayso phone add feishu`"),
    ],
)
async def test_a_failing_service(feishu, failure, monkeypatch, call, how, words):
    if how == "slow":
        monkeypatch.setattr(http, "TIMEOUT", 0.1)
    feishu.fail(how)
    error = await failure(call)
    assert words in str(error)
    assert error.retry_after == (RETRY_AFTER if how == "rate" else 0)
    assert not error.is_about_message


@pytest.mark.parametrize("how", ["down", "rate", "revoked"])
async def test_the_same_channel_works_once_the_service_does(feishu, how):
    async with contextlib.aclosing(FeishuChannel(feishu.settings())) as channel:
        await channel.send(HELLO)
        feishu.fail(how)
        with pytest.raises(PhoneError):
            await channel.send(HELLO)
        feishu.fail(None)
        await channel.send(HELLO)
    assert len(feishu.messages) == 2


@pytest.mark.parametrize("status", [200, 400])
@pytest.mark.parametrize(
    ("code", "words", "is_about_message"),
    [
        (99991672, "im:message:send_as_bot", False),
        (230006, "has no bot", False),
        (230013, "not available to you", False),
        (230020, "rate-limiting", False),
        (230028, "data rules", True),
        (239999, "error 239999", True),
        (123456, "error 123456", False),
    ],
)
async def test_a_refused_message(feishu, failure, status, code, words, is_about_message):
    feishu.http.scripted[MESSAGES] = [(status, {"code": code, "msg": APP_SECRET})]
    error = await failure("send")
    assert words in str(error)
    assert error.is_about_message == is_about_message


async def test_a_refused_tenant_token_is_renewed_only_once(feishu, failure):
    feishu.http.scripted[MESSAGES] = [(400, {"code": 99991663})] * 3
    assert "sayso phone add feishu" in str(await failure("send"))
    assert feishu.http.count(TENANT_TOKEN) == feishu.http.count(MESSAGES) == 2


async def test_an_account_that_the_app_does_not_know(failure):
    assert "does not know the paired account" in str(await failure("send", open_id="ou_other"))


async def test_an_internal_error_is_not_blamed_on_a_good_secret(feishu, failure):
    feishu.http.scripted[ENDPOINT] = [(200, {"code": 1000040343})]
    assert "down or busy" in str(await failure("listen"))


async def test_too_many_connections(feishu, failure):
    feishu.max_connections = 0
    assert "too many connections" in str(await failure("listen"))


@pytest.mark.parametrize(("call", "path"), [("send", TENANT_TOKEN), ("send", MESSAGES), ("listen", ENDPOINT)])
@pytest.mark.parametrize(
    "reply",
    [(200, b"<html>Log in"), (302, b""), (404, b"\xff"), (200, []), (200, {"code": "0"}), (200, {"code": 0})],
    ids=str,
)
async def test_a_reply_that_is_not_feishus(feishu, failure, call, path, reply):
    feishu.http.scripted[path] = [reply]
    assert "not Feishu's" in str(await failure(call))


@pytest.mark.parametrize("tenant_token", ["t-é", "t-\r\nX: y"])
async def test_a_tenant_token_that_no_header_can_hold(feishu, failure, tenant_token):
    feishu.http.scripted[TENANT_TOKEN] = [(200, {"code": 0, "tenant_access_token": tenant_token})]
    await failure("send")
    assert feishu.http.count(MESSAGES) == 0


@pytest.mark.parametrize(
    "url",
    [
        "junk",
        "ws://{host}/?",
        "ws://{host}/?service_id=x&",
        "ws://{host}/?service_id=-1&",
        "http://{host}/?service_id=1&",
        "ws://127.0.0.1:99999/?service_id=1&",
    ],
)
async def test_a_socket_address_that_cannot_be_used(feishu, failure, url):
    url = url.format(host=feishu.api.removeprefix("http://")) + "ticket=1"
    feishu.http.scripted[ENDPOINT] = [(200, {"code": 0, "data": {"URL": url}})]
    assert "not Feishu's" in str(await failure("listen"))


async def test_an_address_where_no_socket_is(feishu, failure):
    url = feishu.api.replace("http", "ws") + "/?service_id=1&ticket=1"
    feishu.http.scripted[ENDPOINT] = [(200, {"code": 0, "data": {"URL": url}})]
    assert "not Feishu's" in str(await failure("listen"))


@pytest.mark.parametrize("api", ["", "junk", "http://127.0.0.1:99999", "http://[", "http://\n"])
async def test_an_api_that_is_no_address(failure, api):
    assert "Check" in str(await failure("send", api=api))


async def test_the_socket_goes_through_the_proxy_too(feishu, failure):
    # As a proxy, the stand-in serves plain calls and refuses to make a tunnel.
    assert "proxy does not pass" in str(await failure("listen", proxy=feishu.api))


@pytest.mark.skipif(find_spec("python_socks") is not None, reason="python-socks is installed")
async def test_a_socks_proxy_names_the_package_that_it_needs(feishu, failure, monkeypatch):
    monkeypatch.setenv("ws_proxy", feishu.api.replace("http", "socks5"))
    assert "pipx inject sayso python-socks" in str(await failure("listen"))
