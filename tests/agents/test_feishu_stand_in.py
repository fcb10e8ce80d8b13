"""Feishu's official client works against the stand-in, which is all that ties the stand-in to Feishu."""

import json
import subprocess
from pathlib import Path

import pytest

from sayso.phone.message import Button, Paragraph, PhoneMessage
from sayso.phone.services.feishu.card import card_of
from tests.support.feishu_http import TENANT_TOKEN, USER
from tests.support.feishu_service import FeishuService
from tests.support.waiting import until

PYTHON = Path(__file__).parents[2] / ".agents/lark/bin/python"
CLIENT = Path(__file__).with_name("lark_client.py")
ASKING = PhoneMessage("claude in shop", (Paragraph("make test"),), (Button("Allow", "yes-1", "allow"),))
ALLOWED = PhoneMessage("claude in shop", (Paragraph("Allowed"),))


@pytest.fixture
def feishu():
    with FeishuService() as service:
        yield service


@pytest.fixture
def next_step(feishu):
    if not PYTHON.exists():
        pytest.fail(f"{PYTHON} is missing; `make test-agents` installs it", pytrace=False)
    cards = [json.dumps(card_of(message)) for message in (ASKING, ALLOWED)]
    with subprocess.Popen([PYTHON, "-I", CLIENT, feishu.api, *cards], stdout=subprocess.PIPE) as client:
        yield lambda: json.loads(client.stdout.readline())
        client.kill()


def test_the_official_client_registers_sends_patches_and_hears_the_user(feishu, next_step):
    _, link = next_step()
    feishu.accept(link.partition("&")[0])  # it adds its own name

    assert next_step() == ["sent", feishu.messages[0].id]
    assert next_step() == ["patched", 0]
    assert next_step() == ["refused", 230099]
    assert feishu.http.count(TENANT_TOKEN) == 1
    asking, patched = feishu.messages
    assert asking.buttons == {"Allow": "yes-1"}
    assert (patched.text, patched.buttons) == ("claude in shop\nAllowed", {})

    until(lambda: feishu.is_listening and feishu.connections[0].pings)
    assert feishu.tap(asking, "yes-1") == "Got it"
    assert next_step() == ["tap", USER, asking.id, {"token": "yes-1"}]
    assert asking.buttons == {}

    split = feishu.tap_event(asking, "in-parts")
    assert feishu.deliver_tap(asking, split, parts=3, order=reversed) == "Got it"
    assert next_step() == ["tap", USER, asking.id, {"token": "in-parts"}]

    feishu.write("用 pnpm", reply_to=asking)
    assert next_step() == ["text", USER, "p2p", asking.id, {"text": "用 pnpm"}]
