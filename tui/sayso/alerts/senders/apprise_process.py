"""The one module that uses Apprise. As a program, it sends the push on its stdin and prints how that went."""

import contextlib
import json
import logging
import re
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import apprise
import requests

from sayso.alerts import alert_text
from sayso.alerts.senders.programs import Undelivered
from sayso.core import jsonio

# How one HTTP request ended.
_Attempt = requests.Response | Exception


class _Confirmation(NamedTuple):
    """The field of a service's reply that says whether it took the push, and its value if so."""

    field: str
    value: object


# It fits every service that counts in bytes.
_MAX_BODY_BYTES = 1500
# Room for what Apprise puts between the title and the body, where it joins them.
_TITLE_SEPARATOR_BYTES = 16
_UNCONFIRMED = "the service did not confirm it"
_ERRCODE_ZERO = _Confirmation("errcode", 0)
# The services that refuse inside an HTTP 200, by the name of Apprise's class.
_CONFIRMATIONS = {
    "NotifyBark": _Confirmation("code", 200),
    "NotifyDingTalk": _ERRCODE_ZERO,
    "NotifyFeishu": _Confirmation("code", 0),
    "NotifyLark": _Confirmation("code", 0),
    "NotifyTelegram": _Confirmation("ok", True),
    "NotifyWeComBot": _ERRCODE_ZERO,
}
_HINT_BY_CODE = {
    **dict.fromkeys((11232, 45009, 130101, 429), "too many messages"),
    **dict.fromkeys((93000, 300001, 401, 403, 404), "check the URL"),
    **dict.fromkeys((19021, 19022, 19024, 310000), "check the bot's keyword, signature and IP list"),
}
# Addresses that people copy from a service, and that Apprise does not recognise.
_SCHEME_BY_WEBHOOK = {
    r"https://open\.feishu\.cn/open-apis/bot/v2/hook/([\w-]+)/?": "feishu",
    r"https://oapi\.dingtalk\.com/robot/send\?access_token=(\w+)": "dingtalk",
}


def service(url: str) -> Any:
    """Apprise's sender for a URL. Nothing is contacted. Raises Undelivered."""
    # Its log quotes URLs and messages.
    logging.getLogger("apprise").disabled = True
    url = _apprise_url(url)
    # Without images, which phones would fetch from Apprise's site.
    asset = apprise.AppriseAsset(app_id="Sayso", app_desc="Sayso", image_url_mask="", image_url_logo="")
    sender = None
    with contextlib.suppress(Exception):
        sender = apprise.Apprise.instantiate(url, asset=asset)
    if sender is not None:
        return sender
    if url.lower().startswith("http"):
        hint = "for a plain webhook, write json:// for http:// and jsons:// for https://"
    else:
        hint = "write it like ntfys://ntfy.sh/TOPIC or tgram://TOKEN/CHAT"
    raise Undelivered(f"Apprise cannot use that URL; {hint}")


def _apprise_url(url: str) -> str:
    for pattern, scheme in _SCHEME_BY_WEBHOOK.items():
        if match := re.fullmatch(pattern, url):
            return f"{scheme}://{match[1]}"
    return url


def deliver(sender: Any, title: str, body: str) -> None:
    """Raises Undelivered."""
    title = _escape_markup(title)
    max_bytes = min(_MAX_BODY_BYTES, sender.body_maxlen)
    if sender.title_maxlen <= 0:
        # A service with no titles gets the title at the top of the body.
        max_bytes -= len(title.encode()) + _TITLE_SEPARATOR_BYTES

    sent = False
    with _recording_attempts() as attempts, contextlib.suppress(Exception):
        body = alert_text.truncate(_escape_markup(body), max_bytes)
        sent = sender.notify(title=title, body=body, body_format=apprise.NotifyFormat.TEXT)
    if sent:
        # Apprise got past any error by trying again.
        attempts = [attempt for attempt in attempts if isinstance(attempt, requests.Response) and attempt.ok]
    for attempt in reversed(attempts):
        if reason := _failure_reason(sender, attempt):
            raise Undelivered(reason)
    if not sent:
        raise Undelivered(_UNCONFIRMED)


def _escape_markup(text: str) -> str:
    """The text with look-alikes for what starts a mention, a tag or a masked link in any service."""
    return re.sub(r"<(?=\S)", "‹", text).replace("@", "＠").replace("](", "] (")


@contextlib.contextmanager
def _recording_attempts() -> Iterator[list[_Attempt]]:
    """Record every HTTP request. Apprise says only yes or no, and for some services says yes to a refusal."""
    attempts: list[_Attempt] = []
    session_class: Any = requests.Session
    original_send = session_class.send

    def send_and_record(*args: object, **options: object) -> object:
        try:
            response = original_send(*args, **options)
        except Exception as error:
            attempts.append(error)
            raise
        attempts.append(response)
        return response

    session_class.send = send_and_record
    try:
        yield attempts
    finally:
        session_class.send = original_send


def _failure_reason(sender: object, attempt: _Attempt) -> str | None:
    if isinstance(attempt, requests.Timeout):
        return "the service did not answer in time"
    if isinstance(attempt, requests.exceptions.SSLError):
        return "the secure connection failed"
    if isinstance(attempt, Exception):
        return "the service cannot be reached"
    if not attempt.ok:
        return _describe_refusal("HTTP", attempt.status_code)
    reply = jsonio.load_object(attempt.content) or {}
    confirmation = _CONFIRMATIONS.get(type(sender).__name__)
    if confirmation is None and _ERRCODE_ZERO.field in reply:
        # A plain webhook may lead to one of these services too.
        confirmation = _ERRCODE_ZERO
    if confirmation and reply.get(confirmation.field) != confirmation.value:
        return _describe_refusal("code", reply.get(confirmation.field))
    return None


def _describe_refusal(code_name: str, code: object) -> str:
    # Only a number is repeated: a service's own words may quote the URL.
    if not isinstance(code, int) or isinstance(code, bool):
        return _UNCONFIRMED
    reason = f"the service refused it with {code_name} {code}"
    if code in _HINT_BY_CODE:
        reason += f" ({_HINT_BY_CODE[code]})"
    return reason


def main() -> None:
    push = json.load(sys.stdin.buffer)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            deliver(service(push["url"]), push["title"], push["body"])
        print(json.dumps({"delivered": True}))
    except Undelivered as error:
        print(json.dumps({"error": str(error)}))


if __name__ == "__main__":
    main()
