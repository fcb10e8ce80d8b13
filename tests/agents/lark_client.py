"""usage: lark_client.py DOMAIN CARD PATCHED_CARD

A bot made of Feishu's official client, in that client's own venv. It prints a line of JSON for each step.
"""

import json
import sys

import lark_oapi as lark
from lark_oapi.api.im import v1 as im
from lark_oapi.event.callback.model.p2_card_action_trigger import P2CardActionTriggerResponse
from lark_oapi.scene.registration import register_app

domain, card, patched_card = sys.argv[1:]
QUIET = lark.LogLevel.CRITICAL


def say(step, *facts):
    print(json.dumps([step, *facts]), flush=True)


def send(content):
    body = im.CreateMessageRequestBody.builder().receive_id(open_id).msg_type("interactive").content(content)
    request = im.CreateMessageRequest.builder().receive_id_type("open_id").request_body(body.build())
    return client.im.v1.message.create(request.build())


def patch(message_id, content):
    body = im.PatchMessageRequestBody.builder().content(content)
    request = im.PatchMessageRequest.builder().message_id(message_id).request_body(body.build())
    return client.im.v1.message.patch(request.build())


def on_tap(tap):
    event = tap.event
    say("tap", event.operator.open_id, event.context.open_message_id, event.action.value)
    toast = {"type": "info", "content": "Got it"}
    return P2CardActionTriggerResponse(
        {"toast": toast, "card": {"type": "raw", "data": json.loads(patched_card)}}
    )


def on_text(received):
    message = received.event.message
    sender = received.event.sender.sender_id.open_id
    say("text", sender, message.chat_type, message.parent_id, json.loads(message.content))


app = register_app(lambda qr: say("link", qr["url"]), domain=domain, lark_domain=domain)
app_id, app_secret, open_id = app["client_id"], app["client_secret"], app["user_info"]["open_id"]

client = lark.Client.builder().app_id(app_id).app_secret(app_secret).domain(domain).log_level(QUIET).build()
say("sent", send(card).data.message_id)
say("patched", patch(send(card).data.message_id, patched_card).code)
say("refused", send("{}").code)

handlers = lark.EventDispatcherHandler.builder("", "")
handlers.register_p2_card_action_trigger(on_tap).register_p2_im_message_receive_v1(on_text)
socket = lark.ws.Client(app_id, app_secret, QUIET, handlers.build(), domain, auto_reconnect=False)
socket.start()
