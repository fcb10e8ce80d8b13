"""A phone message, in a form that is the same for every service."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Button:
    """A tap on it brings its token back."""

    label: str  # may be an agent's text
    token: str  # at most 40 characters, of A-Z, a-z, 0-9, `_` and `-`
    style: Literal["plain", "allow", "deny"] = "plain"


@dataclass(frozen=True, slots=True)
class Paragraph:
    """Text that is never markup. Hidden characters are already spelled out."""

    text: str
    is_code: bool = False  # fixed width, where the service has that without parsing the text


@dataclass(frozen=True, slots=True)
class PhoneMessage:
    """All of it is plain text, and any of it may be an agent's."""

    title: str
    body: tuple[Paragraph, ...] = ()
    buttons: tuple[Button, ...] = ()
    is_quiet: bool = False  # it must not buzz
