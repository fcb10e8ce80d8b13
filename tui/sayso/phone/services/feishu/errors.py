"""What each of Feishu's refusals means to the user. Its own words are left out, as they can quote secrets."""

import contextlib
from collections.abc import Iterator

import anyio

from sayso.phone.channel import PhoneError
from sayso.phone.services import http

LOST = "the connection to Feishu was lost. Check the network or the proxy"
NOT_FEISHU = (
    "the reply is not Feishu's. Check `api` in phone.toml, the proxy, and whether the network wants a login"
)
REVOKED = "Feishu refuses the app's id or secret. Run `sayso phone add feishu`"

STALE_TENANT_TOKEN_CODES = frozenset({99991661, 99991663, 99991664, 99991665})

_RATE_CODES = frozenset({230020, 99991400})
_DEFAULT_RETRY_AFTER = 5.0
_MAX_RETRY_AFTER = 3600.0
_BUSY_CODES = frozenset({1, 1000040343})
# An unknown one is taken to be about one message, since trying that for ever would hold up the rest.
_MESSAGING_CODES = range(230000, 240000)

_PUBLISH = "in the developer console, and publish a version"
_NO_SCOPE = f"the Feishu app may not send messages. Add the scope im:message:send_as_bot {_PUBLISH}"
_UNKNOWN_ACCOUNT = "the Feishu app does not know the paired account. Remove the channel, and add it again"
_APP_PROBLEMS = {
    **dict.fromkeys(STALE_TENANT_TOKEN_CODES, REVOKED),
    10003: REVOKED,
    10014: REVOKED,
    10015: REVOKED,
    230006: f"the Feishu app has no bot. Add the bot feature {_PUBLISH}",
    230013: f"the Feishu app is not available to you. Add yourself to its availability {_PUBLISH}",
    230027: _NO_SCOPE,
    230053: "you have stopped this bot's messages. Turn them on again in its chat in Feishu",
    99991403: "the Feishu app has used up this month's calls. See its quota in the admin console",
    99991672: _NO_SCOPE,
    99992351: _UNKNOWN_ACCOUNT,
    99992361: _UNKNOWN_ACCOUNT,
    1000040350: "the Feishu app has too many connections. Stop the other programs that use it",
}
_MESSAGE_PROBLEMS = {
    230001: "Feishu calls this message invalid",
    230011: "this message was recalled in Feishu",
    230022: "Feishu's content filter refuses this message",
    230025: "this message is too long for Feishu",
    230028: "your organization's data rules in Feishu refuse this message",
    230031: "this message is too old for Feishu to change",
    230099: "Feishu cannot draw this message",
    230110: "this message was deleted in Feishu",
}


def refusal(code: int, status: int = 200, retry_after: float = 0.0) -> PhoneError:
    """`code` is Feishu's, or 0 if it gave none. `status` is HTTP's."""
    if code in _APP_PROBLEMS:
        return PhoneError(_APP_PROBLEMS[code])
    if code in _MESSAGE_PROBLEMS:
        return PhoneError(f"{_MESSAGE_PROBLEMS[code]}. Look at it in Sayso", is_about_message=True)
    if code in _RATE_CODES or status == 429:
        return PhoneError(
            "Feishu is rate-limiting this app. Sayso keeps trying; a longer --after sends less",
            retry_after=min(retry_after or _DEFAULT_RETRY_AFTER, _MAX_RETRY_AFTER),
        )
    if code in _BUSY_CODES or status >= 500:
        return PhoneError("Feishu is down or busy. Wait for it to come back")
    if not code:
        return PhoneError(NOT_FEISHU)
    return PhoneError(
        f"Feishu refuses with error {code}. Look that up in its developer documentation",
        is_about_message=code in _MESSAGING_CODES,
    )


@contextlib.contextmanager
def reaching_feishu() -> Iterator[None]:
    """Limit the time that a whole call takes, and turn any failure of it into a PhoneError."""
    try:
        with http.plain_errors("Feishu"), anyio.move_on_after(http.TIMEOUT) as limit:
            yield
    except PhoneError:
        raise
    except Exception:
        # An odd address or reply raises anything from OverflowError to EOFError, which may quote it.
        raise PhoneError(NOT_FEISHU) from None
    if limit.cancelled_caught:
        raise PhoneError("Feishu is too slow to answer. Check the network or the proxy")
