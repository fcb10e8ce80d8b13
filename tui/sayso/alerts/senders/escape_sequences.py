"""The escape sequences that make a terminal ring, change its title or show a notification."""

import base64
import re
import secrets

from sayso.alerts import alert_text
from sayso.alerts.alert_text import Message

BELL = "\a"
_OSC = "\x1b]"
# Sequences end in ST, since a terminal that does not know one may ring for a BEL.
_ST = "\x1b\\"
_PUSH_TITLE = "\x1b[22;2t"
_POP_TITLE = "\x1b[23;2t"
# The title is emptied first, for a terminal that saves no titles.
RESTORE_TITLE = f"{_OSC}2;{_ST}{_POP_TITLE}"

_MAX_TEXT_BYTES = 600
_TAKES_OSC_777 = re.compile("foot|rxvt|wezterm|ghostty|konsole|contour|warp|vte")


def set_title(title: str) -> str:
    """Saves the old title for RESTORE_TITLE."""
    # tmux may use a pane's title in formats of the user's, so "#" becomes a look-alike.
    return f"{_PUSH_TITLE}{_OSC}2;{title.replace('#', '＃')}{_ST}"


def osc_for(terminal_names: str) -> str:
    """The number of the notification sequence that a terminal takes. Most of the unlisted ones take 9."""
    names = terminal_names.lower()
    if "kitty" in names:
        return "99"
    if _TAKES_OSC_777.search(names):
        return "777"
    return "9"


def notification(message: Message, osc: str) -> str:
    if osc == "99":
        notification_id = secrets.token_hex(4)
        title = f"{_OSC}99;i={notification_id}:d=0:e=1;{_base64_field(message.title)}{_ST}"
        body = f"{_OSC}99;i={notification_id}:p=body:e=1;{_base64_field(message.body)}{_ST}"
        return title + body
    title = _plain_field(message.title)
    body = _plain_field(message.one_line_body)
    if osc == "777":
        return f"{_OSC}777;notify;{title};{body}{_ST}"
    return f"{_OSC}9;{title}: {body}{_ST}"


def _base64_field(text: str) -> str:
    return base64.b64encode(alert_text.truncate(text, _MAX_TEXT_BYTES).encode()).decode()


def _plain_field(text: str) -> str:
    # A semicolon divides the fields, and after a leading number makes OSC 9 another command.
    return alert_text.truncate(text, _MAX_TEXT_BYTES).replace(";", ",")


def through_tmux(sequence: str) -> str:
    """The sequence, wrapped so that one tmux passes it on to its terminal."""
    return "\x1bPtmux;" + sequence.replace("\x1b", "\x1b\x1b") + _ST
