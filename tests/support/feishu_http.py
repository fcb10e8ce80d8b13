"""The HTTP side of the stand-in for Feishu: tenant tokens, messages, the socket's address and new apps."""

import contextlib
import json
import secrets
import select
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.support.feishu_cards import CardMessage, check_card

APP_ID = "cli_a1b2c3d4e5f60718"
APP_SECRET = "s3cretOfTheFeishuApp0123456789ab"
USER = "ou_7d8a6e6df7621556ce0d21922b676706"
CHAT = "oc_a0553eda9014c201e6969b478895c230"
MAX_REQUEST_BYTES = 30_000
RETRY_AFTER = 1

TENANT_TOKEN = "/open-apis/auth/v3/tenant_access_token/internal"
MESSAGES = "/open-apis/im/v1/messages"
ENDPOINT = "/callback/ws/endpoint"
REGISTRATION = "/oauth/v1/app/registration"


class Refused(Exception):
    def __init__(self, code, status=400):
        # Feishu's own text can quote what it was sent.
        self.reply = status, {"code": code, "msg": f"refused {APP_SECRET}"}


class FeishuHttp(ThreadingHTTPServer):
    def __init__(self, new_endpoint):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.messages = []
        self.calls = []  # (method, path, body)
        self.failure = None
        self.answering = threading.Event()
        self.answering.set()
        self.scripted = {}  # path: a list of (status, body), used up before the real replies
        self.replies_to_lose = 0  # calls that take effect, and are never answered
        self.clock_offset = 0
        self.tenant_tokens = set()
        self.tenant_token_life = 7200
        self.scans = {}  # link: the reply to a poll
        self._new_endpoint = new_endpoint
        self._sent = {}  # by uuid

    def now(self):
        return time.time() + self.clock_offset

    def count(self, path):
        return len([call for call in self.calls if call[1] == path])

    def answer(self, method, target, headers, body):
        url = urlsplit(target)
        self.calls.append((method, url.path, body))
        if self.scripted.get(url.path):
            return self.scripted[url.path].pop(0)
        try:
            if self.failure == "rate":
                raise Refused(99991400, 429)
            if (method, url.path) == ("POST", REGISTRATION):
                assert headers["Content-Type"] == "application/x-www-form-urlencoded"
                return self._register(dict(parse_qsl(body.decode())))
            return 200, {"code": 0, "msg": "ok", **self._call(method, url, headers, body)}
        except Refused as refusal:
            return refusal.reply
        except (AssertionError, AttributeError, KeyError, ValueError):
            return Refused(230001).reply

    def _call(self, method, url, headers, body):
        fields = json.loads(body)
        if (method, url.path) == ("POST", TENANT_TOKEN):
            self._check_app(fields["app_id"], fields["app_secret"], Refused(10014, 200))
            tenant_token = f"t-{secrets.token_hex(12)}"
            self.tenant_tokens.add(tenant_token)
            return {"tenant_access_token": tenant_token, "expire": self.tenant_token_life}
        if (method, url.path) == ("POST", ENDPOINT):
            self._check_app(fields["AppID"], fields["AppSecret"], Refused(1000040343, 200))
            return {"data": self._new_endpoint()}
        if headers.get("Authorization") not in [f"Bearer {each}" for each in self.tenant_tokens.copy()]:
            raise Refused(99991663)
        assert headers["Content-Type"].startswith("application/json")
        if len(body) > MAX_REQUEST_BYTES:
            raise Refused(230025)
        if (method, url.path, url.query) == ("POST", MESSAGES, "receive_id_type=open_id"):
            return {"data": self._send(fields)}
        assert method == "PATCH"
        by_path = {f"{MESSAGES}/{message.id}": message for message in self.messages}
        by_path[url.path].card = _card(fields)
        return {"data": {}}

    def _check_app(self, app_id, app_secret, refusal):
        if self.failure == "revoked" or (app_id, app_secret) != (APP_ID, APP_SECRET):
            raise refusal

    def _send(self, fields):
        assert fields["msg_type"] == "interactive"
        if fields["receive_id"] != USER:
            raise Refused(99992361)
        uuid = fields.get("uuid") or secrets.token_hex()[:50]
        assert len(uuid) <= 50
        if uuid not in self._sent:
            self._sent[uuid] = CardMessage(f"om_{secrets.token_hex(16)}", _card(fields))
            self.messages.append(self._sent[uuid])
        return {"message_id": self._sent[uuid].id, "chat_id": CHAT, "msg_type": "interactive"}

    def _register(self, form):
        if form["action"] == "init":
            return 200, {"supported_auth_methods": ["client_secret"]}
        if form["action"] == "begin":
            assert (form["archetype"], form["auth_method"]) == ("PersonalAgent", "client_secret")
            assert form["request_user_info"] == "open_id"
            code = secrets.token_hex(4)
            link = self._link(code)
            self.scans[link] = 400, {"error": "authorization_pending"}
            return 200, {"device_code": code, "verification_uri_complete": link, "interval": 0.05}
        assert form["action"] == "poll"
        return self.scans.get(self._link(form["device_code"]), (400, {"error": "invalid_grant"}))

    def _link(self, code):
        return f"{self.url}/page/launcher?user_code={code}"


def _card(fields):
    try:
        card = json.loads(fields["content"])
        check_card(card)
    except (AssertionError, KeyError, TypeError, ValueError):
        raise Refused(230099) from None
    return card


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if not server.answering.is_set():
            server.answering.wait()
            # Whoever gave up meanwhile is not served.
            if self._has_hung_up():
                return
        if server.failure == "down":
            return
        status, reply = server.answer(self.command, self.path, self.headers, body)
        if server.replies_to_lose:
            server.replies_to_lose -= 1
            return
        if not isinstance(reply, bytes):
            reply = json.dumps(reply).encode()
        with contextlib.suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json; charset=utf-8")
            self.send_header("Content-Length", str(len(reply)))
            if status == 429:
                self.send_header("x-ogw-ratelimit-reset", str(RETRY_AFTER))
            self.end_headers()
            self.wfile.write(reply)

    do_PATCH = do_POST

    def _has_hung_up(self):
        # All that it sent has been read, so only its end can be waiting.
        readable, _, _ = select.select([self.connection], [], [], 0)
        return bool(readable)

    def date_time_string(self, timestamp=None):
        return super().date_time_string(self.server.now())

    def log_message(self, *_):
        pass
