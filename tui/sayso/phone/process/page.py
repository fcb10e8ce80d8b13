"""What a phone message says and offers, before its buttons have tokens."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from sayso.phone.message import Paragraph

Action = Callable[[], Awaitable[str]]  # returns a line for the user

_MIN_CUT_LENGTH = 20


@dataclass(frozen=True, slots=True)
class Choice:
    """A button. From one page to the next, an equal one keeps its token unless that was used."""

    label: str
    act: Action = field(compare=False)
    style: Literal["plain", "allow", "deny"] = "plain"
    scope: str = ""  # tells apart buttons that look alike and mean different things


@dataclass(frozen=True, slots=True)
class Page:
    """The `notes` are Sayso's own, and are never cut."""

    title: str
    body: Sequence[Paragraph] = ()
    notes: Sequence[str] = ()
    choices: Sequence[Choice] = ()

    @property
    def paragraphs(self) -> tuple[Paragraph, ...]:
        if not self.notes:
            return tuple(self.body)
        return *self.body, Paragraph("\n".join(self.notes))


Fits = Callable[[Page], bool]


def cut_to_fit(page: Page, fits: Fits) -> Page:
    """The page with as much of its body's start as there is room for."""
    length = sum(len(paragraph.text) for paragraph in page.body)
    while length > _MIN_CUT_LENGTH and not fits(page):
        length = length * 3 // 4
        page = replace(page, body=tuple(start_of(page.body, length)))
    return page


def start_of(body: Iterable[Paragraph], length: int) -> Iterator[Paragraph]:
    for paragraph in body:
        if len(paragraph.text) > length:
            yield replace(paragraph, text=paragraph.text[:length] + "…")
            return
        yield paragraph
        length -= len(paragraph.text)
