"""What the CLI and the settings screen both tell the user about phone channels."""

import ipaddress
from enum import StrEnum
from typing import NamedTuple
from urllib.parse import urlsplit

from sayso.core import durations
from sayso.phone.settings import PhoneSettings
from sayso.protocol.snapshot import Snapshot

NOT_TRIED = "not tried against the real service"

_MIN_TOPIC_LENGTH = 16
_MIN_DIFFERENT_CHARACTERS = 8
_WHAT_IS_SEEN = "will see the commands and diffs that your agents ask about, with their projects and tasks"
_IN_A_CHAT = f"{_WHAT_IS_SEEN}, and the agents' last replies. Only the account that you pair can answer."


class Guide(NamedTuple):
    """What to know before adding a channel."""

    disclosure: str
    steps: str


TELEGRAM = Guide(
    f"Telegram {_IN_A_CHAT}",
    "In Telegram, send /newbot to @BotFather, and copy the token that it gives. "
    "Use that bot for nothing else, not even Sayso on another machine.",
)
FEISHU = Guide(
    f"Feishu or Lark {_IN_A_CHAT}",
    "Scan a code with Feishu or Lark, and it makes an app for Sayso.",
)
FEISHU_BY_HAND = Guide(
    FEISHU.disclosure,
    "Your app needs a bot, the scopes im:message:send_as_bot and im:message.p2p_msg:readonly, "
    "the event im.message.receive_v1 and the callback card.action.trigger. "
    "Choose the long connection for the last two while Sayso waits to pair, then publish a version.",
)
NTFY = Guide(
    f"The ntfy server {_WHAT_IS_SEEN}. Whoever knows the topic can read them and approve them, "
    "unless the server asks for a login.",
    "Subscribe to the topic in the ntfy app on your phone.",
)


def ntfy_warnings(url: str) -> list[str]:
    parts = urlsplit(url)
    topic = parts.path.rpartition("/")[2]
    warnings = []
    is_guessable = len(topic) < _MIN_TOPIC_LENGTH or len(set(topic)) < _MIN_DIFFERENT_CHARACTERS
    if is_guessable and "@" not in parts.netloc:
        warnings.append(f"That topic is easy to guess. Use {_MIN_TOPIC_LENGTH} or more random characters.")
    return warnings + transport_warnings(url)


def transport_warnings(url: str) -> list[str]:
    parts = urlsplit(url)
    if parts.scheme != "http" or _is_this_machine(parts.hostname or ""):
        return []
    return ["That is plain http to another machine, so anyone on the way can read and answer. Use https."]


def _is_this_machine(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def when_sent(settings: PhoneSettings) -> str:
    if not settings.after:
        return f"Requests go to {settings.title} at once."
    delay = durations.as_setting(settings.after)
    return f"Requests go to {settings.title} after {delay}, or at once when you are away."


def title(settings: PhoneSettings) -> str:
    """The service, with its label if it needs one."""
    if settings.is_tried:
        return settings.title
    return f"{settings.title} ({NOT_TRIED})"


class ChannelState(StrEnum):
    """How a phone channel is doing in the hub."""

    WORKING = "working"
    CONNECTING = "connecting"
    DOWN = "down"
    NOT_RUNNING = "not running"  # there is no hub, or it has not read this channel


class Health(NamedTuple):
    state: ChannelState
    problem: str = ""  # with its cure


def health(name: str, snapshot: Snapshot) -> Health:
    view = next((view for view in snapshot.phones if view.name == name), None)
    if view is None:
        return Health(ChannelState.NOT_RUNNING)
    if view.problem:
        return Health(ChannelState.DOWN, view.problem)
    if view.is_working:
        return Health(ChannelState.WORKING)
    return Health(ChannelState.CONNECTING)
