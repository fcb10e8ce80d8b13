"""The bot's side of the stand-in for Telegram: the Bot API on loopback."""

import contextlib
import itertools
import json
import math
import select
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.support.telegram_rules import Refusal, check_keyboard, check_text, covered, require, utf16

TOKEN = "7000000001:stand-in_bot-token"
BOT_NAME = "sayso_stand_in_bot"
USER_ID = 5_000_000_001  # a private chat has its user's id
_TICK = 0.02


@dataclass
class ChatMessage:
    id: str
    buzzed: bool
    text: str = ""
    entities: list = field(default_factory=list)
    rows: list = field(default_factory=list)
    has_preview: bool = False

    @property
    def buttons(self):
        return {key["text"]: key["callback_data"] for row in self.rows for key in row}

    def styled(self, kind):
        return [covered(self.text, entity) for entity in self.entities if entity["type"] == kind]


class _HangUp(Exception):
    """The connection ends with no reply."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError, _HangUp):
            super().handle()

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status, reply = self.server.api.serve(self.path, body, self._has_left)
        self.send_response(status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def _has_left(self):
        return bool(select.select([self.connection], [], [], 0)[0])

    def log_message(self, *_):
        pass


class BotApi:
    """`changed` guards all of the state."""

    def __init__(self):
        self.changed = threading.Condition()
        self.failure = None
        self.webhook = ""
        self.is_blocked = False
        self.are_taps_old = False
        self.canned = {}  # (status, bytes) by method, in place of the true reply
        self.calls = []  # the names of the methods
        self.chat = {}  # the bot's messages, by id
        self.message_ids = itertools.count(100)
        self.updates = []  # not yet confirmed
        self.next_update_id = 800_000
        self.fetched = set()  # the ids of updates
        self.open_taps = set()
        self.lines = {}  # by the tap's id
        self.poll = None  # stands for the one that is held now
        self.polled_at = -math.inf
        self._allowed_updates = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.api = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(_TICK,), daemon=True).start()

    def close(self):
        self.failure = "down"
        self._server.shutdown()
        self._server.server_close()

    def add_update(self, kind, content):
        with self.changed:
            update = {"update_id": self.next_update_id, kind: content}
            self.next_update_id += 1
            if not self._allowed_updates or kind in self._allowed_updates:
                self.updates.append(update)
            self.changed.notify_all()
            return update

    def serve(self, path, body, has_left):
        bot, _, method = urlsplit(path).path.rpartition("/")
        with self.changed:
            self.calls.append(method)
            try:
                self._fail_if_told(has_left)
                if method in self.canned:
                    return self.canned[method]
                if bot != f"/bot{TOKEN}":
                    raise Refusal(401, "Unauthorized")
                result = self._call(method, json.loads(body), has_left)
            except Refusal as refusal:
                return refusal.status, json.dumps(refusal.body).encode()
            return 200, json.dumps({"ok": True, "result": result}).encode()

    def _fail_if_told(self, has_left):
        if self.failure == "slow":
            while self.failure == "slow" and not has_left():
                self.changed.wait(_TICK)
        if self.failure == "down" or has_left():
            self.polled_at = -math.inf
            raise _HangUp
        if self.failure == "revoked":
            raise Refusal(401, "Unauthorized")
        if self.failure == "rate":
            raise Refusal(429, "Too Many Requests: retry after 2", retry_after=2)

    def _call(self, method, parameters, has_left):
        """A parameter that is not named here, such as parse_mode, fails the call."""
        match method:
            case "getMe":
                return {"id": int(TOKEN.partition(":")[0]), "is_bot": True, "username": BOT_NAME}
            case "getWebhookInfo":
                return {"url": self.webhook, "pending_update_count": len(self.updates)}
            case "getUpdates":
                return self._get_updates(has_left, **parameters)
            case "sendMessage":
                return self._send(**parameters)
            case "editMessageText":
                return self._edit(**parameters)
            case "answerCallbackQuery":
                return self._acknowledge(**parameters)
        raise Refusal(404, "Not Found")

    def _get_updates(self, has_left, offset=0, timeout=0, allowed_updates=None):
        if self.webhook:
            raise Refusal(409, "Conflict: can't use getUpdates method while webhook is active")
        if allowed_updates is not None:
            self._allowed_updates = allowed_updates
        if offset < 0:
            self.updates = self.updates[offset:]
        self._confirm(offset)
        if timeout and not self.updates:
            self._hold(time.monotonic() + min(timeout, 50), has_left)
            self._confirm(offset)
        self.polled_at = time.monotonic()
        batch = self.updates[:100]
        self.fetched.update(update["update_id"] for update in batch)
        return batch

    def _confirm(self, offset):
        self.updates = [update for update in self.updates if update["update_id"] >= offset]

    def _hold(self, deadline, has_left):
        self.poll = this = object()
        self.changed.notify_all()
        try:
            while not self.updates and time.monotonic() < deadline:
                self.changed.wait(_TICK)
                if self.poll is not this:
                    raise Refusal(409, "Conflict: terminated by other getUpdates request")
                self._fail_if_told(has_left)
        finally:
            if self.poll is this:
                self.poll = None

    def _send(self, disable_notification=False, **content):
        message = ChatMessage(str(next(self.message_ids)), not disable_notification, *self._read(**content))
        self.chat[message.id] = message
        return {"message_id": int(message.id), "chat": {"id": USER_ID, "type": "private"}}

    def _edit(self, message_id, **content):
        new = self._read(**content)
        message = self.chat.get(str(message_id))
        require(message, "message to edit not found")
        old = message.text, message.entities, message.rows, message.has_preview
        require(new != old, "message is not modified: specified new message content and reply markup")
        message.text, message.entities, message.rows, message.has_preview = new
        return {"message_id": message_id, "chat": {"id": USER_ID, "type": "private"}}

    def _read(self, chat_id, text, entities=(), reply_markup=None, link_preview_options=None):
        require(chat_id == USER_ID, "chat not found")
        if self.is_blocked:
            raise Refusal(403, "Forbidden: bot was blocked by the user")
        rows = (reply_markup or {}).get("inline_keyboard", [])
        check_text(text, entities)
        check_keyboard(rows)
        return text, list(entities), rows, link_preview_options != {"is_disabled": True}

    def _acknowledge(self, callback_query_id, text=""):
        is_open = callback_query_id in self.open_taps and not self.are_taps_old
        require(is_open, "query is too old and response timeout expired or query ID is invalid")
        require(len(utf16(text)) <= 2 * 200, "MESSAGE_TOO_LONG")
        self.open_taps.remove(callback_query_id)
        self.lines[callback_query_id] = text
        return True
