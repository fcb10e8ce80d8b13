"""Whatever comes on Feishu's WebSocket is read without a fault, and can be replied to."""

from sayso.phone.services.feishu import frames
from sayso.phone.services.feishu.events import read_event
from tests.support.feishu_frames import data_frames, pack

_TAP = {
    "header": {"event_id": "e1", "event_type": "card.action.trigger"},
    "event": {
        "operator": {"open_id": "ou_1"},
        "action": {"value": {"token": "yes"}},
        "context": {"open_message_id": "om_1", "open_chat_id": "oc_1"},
    },
}
_TEXT = {
    "header": {"event_id": "e2", "event_type": "im.message.receive_v1"},
    "event": {
        "sender": {"sender_id": {"open_id": "ou_1"}, "sender_type": "user"},
        "message": {
            "message_id": "om_2",
            "parent_id": "om_1",
            "create_time": "1700000000000",
            "chat_type": "p2p",
            "message_type": "text",
            "content": '{"text": "go on"}',
        },
    },
}
_RICH = '{"title": "", "content": [[{"tag": "text", "text": "1. go on"}]]}'
_POST = {
    **_TEXT,
    "event": {
        **_TEXT["event"],
        "message": {**_TEXT["event"]["message"], "message_type": "post", "content": _RICH},
    },
}


def make(chance):
    payload = chance.json(chance.choice((_TAP, _TEXT, _POST)))
    parts = data_frames(payload, parts=chance.choice((1, 1, 2, 5)))
    sent = []
    for part in parts:
        # The stand-in's own ids are random, and a finding must be made again from its seed.
        part["SeqID"] = 1
        part["headers"].update(message_id="m1", trace_id="t1")
        if chance.random() < 0.1:
            part["headers"][chance.choice(("sum", "seq"))] = chance.choice(
                ("", "-1", "0", "2", "²", "9" * 5000)
            )
        data = pack(part)
        if chance.random() < 0.2:
            data = chance.bytes(data)
        sent.append(data)
    chance.shuffle(sent)
    return sent


def check(*sent):
    joiner = frames.Joiner()
    event = None
    for data in sent:
        frame = frames.decode(data)
        assert frames.decode(frames.encode(frame)) == frame
        reply = frames.encode(frames.reply_to(frame, {}, 0.5))
        assert frames.decode(reply).header("biz_rt") == "500"
        payload = joiner.add(frame)
        if payload is not None:
            event = read_event(payload)
    assert event is None or event.open_id
    return type(event).__name__
