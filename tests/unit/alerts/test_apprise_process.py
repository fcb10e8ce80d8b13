"""Apprise's real senders, each pointed at a server on loopback."""

import json
import re
import socket
from contextlib import closing
from typing import NamedTuple

import pytest

from sayso.alerts.senders import apprise_process
from sayso.alerts.senders.programs import Undelivered
from tests.support.push_service import PushService


class Service(NamedTuple):
    url: str
    address_attribute: str  # where Apprise's sender keeps a fixed address
    good_reply: bytes
    refusal: bytes | None  # inside an HTTP 200


SERVICES = {
    "ntfy": Service("ntfy://{}/s3cret", "", b'{"event":"message"}', None),
    "bark": Service("bark://{}/s3cret", "", b'{"code":200}', b'{"code":400}'),
    "webhook": Service("json://{}/s3cret", "", b"", b'{"errcode":93000}'),
    "slack": Service(
        "slack://T1AAAAAAA/B1AAAAAAA/s3cretaaaaaaaaaaaaaaaaaa", "webhook_url", b"ok", b"no_text"
    ),
    "discord": Service("discord://123456789/s3cret", "notify_url", b"{}", None),
    "telegram": Service("tgram://123456789:s3cret/42", "notify_url", b'{"ok":true}', b'{"ok":false}'),
    "feishu": Service("feishu://s3cret", "notify_url", b'{"code":0}', b'{"code":19021}'),
    "dingtalk": Service(
        "dingtalk://s3cret",
        "notify_url",
        b'{"errcode":0}',
        b'{"errcode":310000,"errmsg":"s3cret"}',
    ),
    "wecom": Service("wecombot://s3cret", "api_url", b'{"errcode":0}', b'{"errcode":93000}'),
}


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    look_up = socket.getaddrinfo

    def guarded(host, *args, **options):
        if host != "127.0.0.1":
            pytest.fail(f"a sender was about to contact {host}")
        return look_up(host, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


@pytest.fixture
def server():
    with closing(PushService()) as server:
        yield server


def send(name, server, body="shop on box"):
    service = SERVICES[name]
    sender = apprise_process.service(service.url.format(server.address))
    if service.address_attribute:
        assert getattr(sender, service.address_attribute).startswith("https://")
        setattr(sender, service.address_attribute, f"http://{server.address}/")
    apprise_process.deliver(sender, "Codex needs permission", body)
    (payload,) = server.received
    return json.dumps(payload, ensure_ascii=False)


@pytest.mark.parametrize("name", SERVICES)
def test_a_push_is_one_short_message_with_no_mention(name, server):
    server.reply = SERVICES[name].good_reply
    sent = send(
        name, server, 'shop @everyone <!channel> <@U1> <at user_id="all"> [a](b) a < b ' + "漢" * 9000
    )
    assert "Codex needs permission" in sent
    assert "everyone" in sent
    assert "漢…" in sent
    assert not re.search(r"@|<!|<at|\]\(|a < b.*parse_mode|github", sent)
    assert len(sent.encode()) < 2000


@pytest.mark.parametrize("name", [name for name in SERVICES if SERVICES[name].refusal])
def test_a_refusal_inside_a_200_is_no_delivery(name, server):
    server.reply = SERVICES[name].refusal
    with pytest.raises(Undelivered) as error:
        send(name, server)
    assert len(server.received) == 1
    assert "s3cret" not in str(error.value)


@pytest.mark.parametrize("name", ["feishu", "dingtalk", "wecom", "bark"])
def test_an_unreadable_receipt_is_no_delivery(name, server):
    server.reply = b"<html>Sign in to this network</html>"
    with pytest.raises(Undelivered, match="did not confirm"):
        send(name, server)


@pytest.mark.parametrize("name", SERVICES)
def test_an_http_error_is_named(name, server, caplog):
    server.status = 404
    with pytest.raises(Undelivered, match=r"HTTP 404 \(check the URL\)"):
        send(name, server)
    assert "s3cret" not in caplog.text
