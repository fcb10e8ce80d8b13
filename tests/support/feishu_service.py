"""A strict stand-in for Feishu on loopback, with the user's phone. The official client proves it."""

import base64
import json
import logging
import secrets
import threading
from urllib.parse import parse_qsl, urlsplit

from websockets.sync.server import serve

from sayso.phone.settings import FeishuSettings
from tests.support.feishu_cards import check_card
from tests.support.feishu_frames import SERVICE, Connection, data_frames
from tests.support.feishu_http import APP_ID, APP_SECRET, CHAT, USER, FeishuHttp
from tests.support.waiting import until

STRANGER = "ou_0000000000000000000000000000beef"
REPLY_DEADLINE = 3


class FeishuService:
    def __init__(self):
        self.connections = []  # oldest first
        self.choose = lambda connections: connections[-1]  # Feishu chooses at random
        self.max_connections = 50
        self.ping_interval = 120
        self.tickets = []  # every one that was issued
        self.violations = []  # of the socket's protocol; any fails the test
        self._unused_tickets = set()
        self._unanswered = []  # events that the next connection gets
        self.http = FeishuHttp(self._new_endpoint)
        silent = logging.Logger(__name__, logging.CRITICAL + 1)
        self._sockets = serve(
            self._serve, "127.0.0.1", 0, process_request=self._admit, close_timeout=1, logger=silent
        )
        self._socket_port = self._sockets.socket.getsockname()[1]

    def __enter__(self):
        threading.Thread(target=self.http.serve_forever, args=(0.02,), daemon=True).start()
        threading.Thread(target=self._sockets.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.fail("down")
        self._sockets.shutdown()
        self.http.shutdown()
        self.http.server_close()
        assert not self.violations

    # The user's side, which is the same for every service.

    def settings(self, after=0.0):
        return FeishuSettings(app_id=APP_ID, app_secret=APP_SECRET, open_id=USER, api=self.api, after=after)

    @property
    def messages(self):
        return list(self.http.messages)

    @property
    def is_listening(self):
        return bool(self.connections)

    def tap(self, message, token, *, stranger=False):
        """The line that the user sees, or None."""
        return self.deliver_tap(message, self.tap_event(message, token, stranger=stranger))

    def write(self, text, *, reply_to=None, stranger=False):
        """`reply_to` is a message or its id."""
        event = self.text_event(text, reply_to=reply_to, stranger=stranger)
        if self.deliver(event) is None:
            self._unanswered.append(event)

    def accept(self, link, *, brand="feishu"):
        """Scan the QR code of a new app. The link of an app made by hand only opens its chat."""
        if link == f"{self.api}/client/bot/open?appId={APP_ID}":
            return
        assert link in self.http.scans, "Feishu gave out no such link"
        user = {"open_id": USER, "tenant_brand": brand}
        self.http.scans[link] = 200, {"client_id": APP_ID, "client_secret": APP_SECRET, "user_info": user}

    def fail(self, how):
        """Being "slow" or "rate" leaves open sockets alone."""
        assert how in ("down", "slow", "rate", "revoked", None)
        self.http.failure = how
        if how == "slow":
            self.http.answering.clear()
        else:
            self.http.answering.set()
        if how == "revoked":
            self.http.tenant_tokens.clear()
        if how in ("down", "revoked"):
            self.hang_up()

    # Feishu's side.

    @property
    def api(self):
        return self.http.url

    def hang_up(self):
        for connection in list(self.connections):
            connection.socket.close()
            until(lambda closed=connection: closed not in self.connections)

    def tap_event(self, message, token, *, stranger=False):
        return self._event(
            "card.action.trigger",
            operator={"open_id": STRANGER if stranger else USER, "tenant_key": "736588c9"},
            token=f"c-{secrets.token_hex(8)}",
            action={"tag": "button", "value": {"token": token}},
            host="im_message",
            context={"open_message_id": message.id, "open_chat_id": CHAT},
        )

    def text_event(self, text, *, reply_to=None, stranger=False):
        message = {
            "message_id": f"om_{secrets.token_hex(16)}",
            "create_time": str(int(self.http.now() * 1000)),
            "chat_id": "oc_of_a_stranger" if stranger else CHAT,
            "chat_type": "p2p",
            "message_type": "text",
            "content": json.dumps({"text": text}),
        }
        if reply_to:
            message["parent_id"] = message["root_id"] = getattr(reply_to, "id", reply_to)
        sender = {"sender_id": {"open_id": STRANGER if stranger else USER}, "sender_type": "user"}
        return self._event("im.message.receive_v1", sender=sender, message=message)

    def deliver_tap(self, message, event, **how):
        as_tapped = message.card

        def redraw(reply):
            # The worst that the manual allows: a patch made since the tap is always undone.
            card = _result(reply).get("card", {"type": "raw", "data": as_tapped})
            assert card["type"] == "raw"
            check_card(card["data"])
            message.card = card["data"]

        result = self.deliver(event, on_reply=redraw, **how) or {}
        if "toast" not in result:
            return None
        assert result["toast"]["type"] in ("info", "success", "warning", "error")
        return result["toast"]["content"]

    def deliver(self, event, *, kind="event", parts=1, order=list, on_reply=None):
        """What the reply holds, or None if none came in time."""
        connections = list(self.connections)
        if not connections:
            return None
        frames = data_frames(json.dumps(event, ensure_ascii=False).encode(), kind, parts)
        replies = self.choose(connections).deliver(list(order(frames)), on_reply)
        try:
            until(lambda: not replies.empty(), REPLY_DEADLINE)
        except AssertionError:
            return None
        if reply := replies.get():
            return _result(reply)
        return None

    def _event(self, event_type, **event):
        header = {"event_id": secrets.token_hex(16), "event_type": event_type, "app_id": APP_ID, "token": ""}
        return {"schema": "2.0", "header": header, "event": event}

    def _config(self):
        return {
            "PingInterval": self.ping_interval,
            "ReconnectCount": -1,
            "ReconnectInterval": 120,
            "ReconnectNonce": 30,
        }

    def _new_endpoint(self):
        ticket = secrets.token_hex(12)
        self.tickets.append(ticket)
        self._unused_tickets.add(ticket)
        query = f"device_id=7&service_id={SERVICE}&ticket={ticket}"
        return {"URL": f"ws://127.0.0.1:{self._socket_port}/ws/v2?{query}", "ClientConfig": self._config()}

    def _admit(self, socket, request):
        ticket = dict(parse_qsl(urlsplit(request.path).query)).get("ticket")
        if self.http.failure in ("down", "revoked"):
            return socket.respond(503, "")
        if ticket not in self._unused_tickets:
            return _refuse(socket, {"Handshake-Status": "403"})
        self._unused_tickets.remove(ticket)
        if len(self.connections) >= self.max_connections:
            return _refuse(socket, {"Handshake-Status": "514", "Handshake-Autherrcode": "1000040350"})
        return None

    def _serve(self, socket):
        connection = Connection(socket, lambda: json.dumps(self._config()).encode())
        self.connections.append(connection)
        try:
            # `fail` may have come since it was admitted.
            if self.http.failure in ("down", "revoked"):
                return
            while self._unanswered:
                connection.deliver(data_frames(json.dumps(self._unanswered.pop(0)).encode()))
            connection.serve()
        except Exception as violation:
            self.violations.append(violation)
        finally:
            self.connections.remove(connection)


def _refuse(socket, headers):
    response = socket.respond(400, "")
    response.headers.update({"Handshake-Msg": "refused", **headers})
    return response


def _result(reply):
    response = json.loads(reply)
    assert response["code"] == 200
    if not response.get("data"):
        return {}
    return json.loads(base64.b64decode(response["data"], validate=True))
