"""The one module that uses Apprise. As a program, it sends the push on its stdin and prints how that went."""

import contextlib
import json
import logging
import re
import sys
from collections.abc import Iterator
from typing import Any

import apprise
import requests

from sayso.alerts import alert_text
from sayso.alerts.senders.programs import Undelivered
from sayso.core import jsonio

# It fits every service that counts in bytes.
_LONGEST = 1500
# The services that refuse inside an HTTP 200: the field of the reply, and its value once delivered.
_RECEIPTS: dict[str, tuple[str, object]] = {
    "NotifyBark": ("code", 200),
    "NotifyDingTalk": ("errcode", 0),
    "NotifyFeishu": ("code", 0),
    "NotifyLark": ("code", 0),
    "NotifyTelegram": ("ok", True),
    "NotifyWeComBot": ("errcode", 0),
}
_CODES = {
    **dict.fromkeys((11232, 45009, 130101, 429), "too many messages"),
    **dict.fromkeys((93000, 300001, 401, 403, 404), "check the URL"),
    **dict.fromkeys((19021, 19022, 19024, 310000), "check the bot's keyword, signature and IP list"),
}
# Addresses that people copy from a service, and that Apprise does not recognise.
_PASTED = {
    r"https://open\.feishu\.cn/open-apis/bot/v2/hook/([\w-]+)/?": "feishu",
    r"https://oapi\.dingtalk\.com/robot/send\?access_token=(\w+)": "dingtalk",
}


def service(url: str) -> Any:
    """Apprise's sender for a URL. Nothing is contacted. Raises Undelivered."""
    # Its log quotes URLs and messages.
    logging.getLogger("apprise").disabled = True
    for pattern, scheme in _PASTED.items():
        if found := re.fullmatch(pattern, url):
            url = f"{scheme}://{found[1]}"
    # Without images, which phones would fetch from Apprise's site.
    asset = apprise.AppriseAsset(app_id="Sayso", app_desc="Sayso", image_url_mask="", image_url_logo="")
    sender = None
    with contextlib.suppress(Exception):
        sender = apprise.Apprise.instantiate(url, asset=asset)
    if sender is None:
        hint = (
            "for a plain webhook, write json:// for http:// and jsons:// for https://"
            if url.lower().startswith("http")
            else "write it like ntfys://ntfy.sh/TOPIC or tgram://TOKEN/CHAT"
        )
        raise Undelivered(f"Apprise cannot use that URL; {hint}")
    return sender


def disarmed(text: str) -> str:
    """With look-alikes for what starts a mention, a tag or a masked link in any service."""
    return re.sub(r"<(?=\S)", "‹", text).replace("@", "＠").replace("](", "] (")


@contextlib.contextmanager
def _overhearing() -> Iterator[list[requests.Response | Exception]]:
    """Apprise says only yes or no, and for some services says yes to a refusal."""
    heard: list[requests.Response | Exception] = []
    session: Any = requests.Session
    send = session.send

    def listening(*args: object, **options: object) -> object:
        try:
            heard.append(send(*args, **options))
        except Exception as error:
            heard.append(error)
            raise
        return heard[-1]

    session.send = listening
    try:
        yield heard
    finally:
        session.send = send


def _explained(what: str, code: object) -> str:
    # Only a number is repeated: a service's own words may quote the URL.
    if not isinstance(code, int) or isinstance(code, bool):
        return "the service did not confirm it"
    return f"the service refused it with {what} {code}" + (f" ({_CODES[code]})" if code in _CODES else "")


def _fault(sender: object, outcome: requests.Response | Exception) -> str:
    if isinstance(outcome, requests.Timeout):
        return "the service did not answer in time"
    if isinstance(outcome, requests.exceptions.SSLError):
        return "the secure connection failed"
    if isinstance(outcome, Exception):
        return "the service cannot be reached"
    if not outcome.ok:
        return _explained("HTTP", outcome.status_code)
    reply = jsonio.load_object(outcome.content) or {}
    # A plain webhook may lead to one of these services too.
    field, good = _RECEIPTS.get(type(sender).__name__, ("errcode", 0) if "errcode" in reply else ("", None))
    return _explained("code", reply.get(field)) if field and reply.get(field) != good else ""


def deliver(sender: Any, title: str, body: str) -> None:
    """Raises Undelivered."""
    title = disarmed(title)
    # A service with no titles gets the title at the top of the body.
    room = min(_LONGEST, sender.body_maxlen) - (0 if sender.title_maxlen > 0 else len(title.encode()) + 16)
    with _overhearing() as heard:
        sent = False
        with contextlib.suppress(Exception):
            sent = sender.notify(
                title=title, body=alert_text.cut(disarmed(body), room), body_format=apprise.NotifyFormat.TEXT
            )
    if sent:
        # Apprise got past any error by trying again.
        heard = [outcome for outcome in heard if isinstance(outcome, requests.Response) and outcome.ok]
    fault = next(filter(None, (_fault(sender, outcome) for outcome in reversed(heard))), "")
    if fault or not sent:
        raise Undelivered(fault or "the service did not confirm it")


def main() -> None:
    order = json.load(sys.stdin.buffer)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            deliver(service(order["url"]), order["title"], order["body"])
        print(json.dumps({"delivered": True}))
    except Undelivered as error:
        print(json.dumps({"error": str(error)}))


if __name__ == "__main__":
    main()
