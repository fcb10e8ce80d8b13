"""Comments on a session's changes. They are kept in memory until a message has delivered them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from sayso.core.text import one_line, visible
from sayso.protocol.snapshot import Delivery, MessageView
from sayso.ui.model import Model
from sayso.ui.screens.diff.hunks import DiffLine, Excerpt

# The hub finds an input box by the `>` or `!` that starts a row, so no line of the message may start with
# one. Each starts with one of these, and never with a path, code or the user's words.
QUOTE_MARK = "| "
COMMENT_MARK = "Comment: "
_PLACE_MARK = "In "
_OPENING = "Comments on your changes:"
_MAX_QUOTED_LINES = 8
_MAX_QUOTED_LENGTH = 200
_MAX_PATH_LENGTH = 4096
_MENTION = re.compile(r"(?<!\S)@")


@dataclass(eq=False, slots=True)
class Comment:
    """The user's words on some lines of a file. With no lines, they are on the whole file."""

    path: str
    excerpt: Excerpt
    text: str = ""

    @property
    def first_number(self) -> int:
        return self.excerpt.lines[0].number if self.excerpt.lines else 0

    @property
    def place(self) -> str:
        """Such as `lines 4-7`."""
        lines = self.excerpt.lines
        if not lines:
            return "the whole file"
        in_the_file = [line.new for line in lines if line.new]
        numbers = in_the_file or [line.old for line in lines]
        words = f"line {numbers[0]}" if numbers[0] == numbers[-1] else f"lines {numbers[0]}-{numbers[-1]}"
        return words if in_the_file else f"removed {words}"


class Comments:
    """One session's comments."""

    def __init__(self) -> None:
        self.unsent: list[Comment] = []
        self._on_their_way: dict[str, Sequence[Comment]] = {}  # by the message's id

    def on(self, path: str) -> list[Comment]:
        return [comment for comment in self.unsent if comment.path == path]

    def save(self, comment: Comment) -> None:
        if comment not in self.unsent:
            self.unsent.append(comment)

    def remove(self, comment: Comment) -> None:
        if comment in self.unsent:
            self.unsent.remove(comment)

    def mark_queued(self, comments: Sequence[Comment], message_id: str) -> None:
        self._on_their_way[message_id] = comments
        for comment in comments:
            self.remove(comment)

    def is_on_its_way(self, message: MessageView) -> bool:
        return message.is_pending and message.id in self._on_their_way

    def follow(self, messages: Iterable[MessageView]) -> None:
        """Take back the comments of a message that did not arrive."""
        for message in messages:
            if not message.is_pending:
                comments = self._on_their_way.pop(message.id, ())
                if message.state is not Delivery.ARRIVED:
                    self.unsent += comments


_BY_MODEL: WeakKeyDictionary[Model, dict[str, Comments]] = WeakKeyDictionary()


def comments_of(model: Model, session_key: str) -> Comments:
    """They belong to the view, so they outlive any screen."""
    by_session = _BY_MODEL.setdefault(model, {})
    if session_key not in by_session:
        comments = by_session[session_key] = Comments()
        model.on_snapshot.append(lambda snapshot: comments.follow(snapshot.messages))
    return by_session[session_key]


def as_message(comments: Iterable[Comment]) -> str:
    paragraphs = [_OPENING]
    for comment in sorted(comments, key=lambda comment: (comment.path, comment.first_number)):
        heading = f"{_PLACE_MARK}{one_line(comment.path, _MAX_PATH_LENGTH)}, {comment.place}:"
        cited = "\n".join([heading, *quote(comment.excerpt.lines)])
        # An input box takes `@name` for a file to attach, and the agent wrote these words.
        paragraphs.append(_MENTION.sub(r"\\@", cited) + f"\n{COMMENT_MARK}{comment.text}")
    return "\n\n".join(paragraphs)


def quote(lines: Sequence[DiffLine]) -> Iterator[str]:
    """Enough of the lines to find them by: the start and the end of a long range."""
    if len(lines) > _MAX_QUOTED_LINES:
        half = _MAX_QUOTED_LINES // 2
        yield from quote(lines[:half])
        yield f"{QUOTE_MARK}…"
        yield from quote(lines[-half:])
        return
    for line in lines:
        ellipsis = "…" if len(line.text) > _MAX_QUOTED_LENGTH else ""
        yield f"{QUOTE_MARK}{line.sign}{visible(line.text[:_MAX_QUOTED_LENGTH])}{ellipsis}"
