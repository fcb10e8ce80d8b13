"""Splice values into and out of JSONC text, in the layout of the text around them.

Removing what was appended restores the text exactly. The one exception is the whitespace inside a container
that was empty, which the caller saves with `padding` and puts back with `set_padding`.
"""

import json
import re
from typing import Any, NamedTuple

from sayso.fileedit import jsonc
from sayso.fileedit.jsonc import WHITESPACE, Node
from sayso.fileedit.text import LINE_END, line_start, newline_of

# Keys and indexes from the root. Nodes go stale with each edit; addresses do not.
Address = tuple[str | int, ...]

_DEFAULT_INDENT = "  "


class _Splice(NamedTuple):
    start: int
    end: int
    replacement: str


def _insertion(offset: int, text: str) -> _Splice:
    return _Splice(offset, offset, text)


def _deletion(start: int, end: int) -> _Splice:
    return _Splice(start, end, "")


class JsoncDocument:
    """JSONC text that can be edited by address. It is parsed again after each edit."""

    def __init__(self, text: str, focus: str | None = None) -> None:
        """`focus` is the only top-level member that will be edited."""
        self._focus = focus
        self.tree = jsonc.parse(text, focus)

        # New text copies the style of the top-level members.
        members = self.tree.root.children if self.tree.root else []
        indents = (self._indent_at(member.head) for member in members if self._starts_line(member.head))
        self._indent_step = next(indents, _DEFAULT_INDENT)
        self._newline = newline_of(text)
        is_compact = members and text[members[0].start - 1] == ":"
        self._space = "" if is_compact else " "

    @property
    def text(self) -> str:
        return self.tree.text

    def find(self, address: Address) -> Node | None:
        node = self.tree.root
        for step in address:
            if node is None:
                break
            node = node.get(step) if isinstance(step, str) else node.children[step]
        return node

    def node(self, address: Address) -> Node:
        node = self.find(address)
        if node is None:
            raise KeyError(address)
        return node

    def holds_comment(self, address: Address) -> bool:
        node = self.node(address)
        return any(node.head <= comment.start < node.end for comment in self.tree.comments)

    def padding(self, address: Address) -> str:
        """The whitespace before a container's closing bracket."""
        bracket = self.node(address).end - 1
        return self.text[self._whitespace_start(bracket) : bracket]

    def set_padding(self, address: Address, padding: str) -> None:
        bracket = self.node(address).end - 1
        start = self._whitespace_start(bracket)
        would_comment_out_bracket = self._follows_line_comment(start) and not LINE_END.match(padding)
        if not would_comment_out_bracket:
            self._apply(_Splice(start, bracket, padding))

    def add_root(self) -> None:
        """Give a text that holds no value an empty object, on a line of its own."""
        offset = len(self.text) if self.text.endswith(("\n", "\r")) else 0
        self._apply(_insertion(offset, "{}" + self._newline))

    def append(self, address: Address, value: Any, key: str | None = None) -> None:
        """Add an item to a list, or a member to an object, after every item and comment in it."""
        container = self.node(address)
        bracket = container.end - 1
        offset = self._whitespace_start(bracket)
        bracket_starts_line = LINE_END.search(self.text, offset, bracket) is not None
        indent = self._indent_for_new_item(container, bracket_starts_line)

        item = self._render(value, indent)
        if key is not None:
            item = f"{self._render(key, None)}:{self._space}{item}"
        if indent is not None:
            item = self._newline + indent + item
        elif container.children:
            item = self._space + item

        if container.children:
            last = container.children[-1]
            if last.comma is None:
                self._apply(_insertion(last.end, ","), _insertion(offset, item))
            else:  # The container keeps its trailing comma.
                self._apply(_insertion(offset, item + ","))
        elif indent is None or bracket_starts_line:
            self._apply(_insertion(offset, item))
        else:
            bracket_line = self._newline + self._indent_at(container.start)
            self._apply(_Splice(offset, bracket, item + bracket_line))

    def replace(self, address: Address, value: Any) -> None:
        node = self.node(address)
        is_multiline = LINE_END.search(self.text, node.start, node.end)
        indent = self._indent_at(node.start) if is_multiline else None
        self.replace_text(address, self._render(value, indent))

    def replace_text(self, address: Address, text: str) -> None:
        node = self.node(address)
        self._apply(_Splice(node.start, node.end, text))

    def remove(self, address: Address) -> None:
        """Take out an item and one comma. Comments beside the item stay."""
        if not address:
            self._remove_root()
            return
        node = self.node(address)
        siblings = self.node(address[:-1]).children
        end = node.end
        comma = node.comma
        if comma is None and len(siblings) > 1:  # The last item takes the comma before it.
            comma = siblings[-2].comma
        elif comma is not None and not self.text[end:comma].strip(WHITESPACE):
            # No comment stands before the comma, so the two go in one piece.
            end = comma + 1
            comma = None

        deletions = [self._item_deletion(node, end, is_first=node is siblings[0])]
        if comma is not None:
            deletions.append(_deletion(comma, comma + 1))
        self._apply(*sorted(deletions))

    def _item_deletion(self, node: Node, end: int, *, is_first: bool) -> _Splice:
        """Delete the item up to `end`, with the whitespace around it that would be left over."""
        start = self._whitespace_start(node.head)
        follows_line_comment = self._follows_line_comment(start)
        rest = self.text[end:].lstrip(" \t")
        rest_start = len(self.text) - len(rest)

        # Whether what follows on this line moves into the item's place, instead of joining the line above.
        if rest.startswith(("]", "}")):
            rest_takes_its_place = follows_line_comment
        elif rest.startswith(("\r", "\n")):
            rest_takes_its_place = False
        else:
            rest_takes_its_place = is_first or self._starts_line(node.head)

        if rest_takes_its_place:
            return _deletion(node.head, rest_start)
        if follows_line_comment:  # Spaces left behind would become part of the comment.
            return _deletion(start, rest_start)
        return _deletion(start, end)

    def _remove_root(self) -> None:
        root = self.node(())
        line_end = LINE_END.match(self.text, root.end)
        end = line_end.end() if line_end else root.end
        self._apply(_deletion(root.start, end))

    def _apply(self, *splices: _Splice) -> None:
        """The splices must be in the order of the text."""
        text = self.text
        for start, end, replacement in reversed(splices):
            text = text[:start] + replacement + text[end:]
        self.tree = jsonc.parse(text, self._focus)

    def _indent_for_new_item(self, container: Node, bracket_starts_line: bool) -> str | None:
        """None if the item goes on the same line as what stands before it."""
        one_level_in = self._indent_at(container.start) + self._indent_step
        if container.children:
            last = container.children[-1]
            if self._starts_line(last.head):
                return self._indent_at(last.head)
        elif self._starts_line(container.head):
            return one_level_in
        return one_level_in if bracket_starts_line else None

    def _render(self, value: Any, indent: str | None) -> str:
        """`value` over several lines that continue at `indent`, or on one line if that is None."""
        if indent is None:
            text = json.dumps(value, ensure_ascii=False, separators=("," + self._space, ":" + self._space))
        else:
            text = json.dumps(value, ensure_ascii=False, indent=self._indent_step)
            text = text.replace("\n", self._newline + indent)
        # A path that is not UTF-8 holds lone surrogates, which can only be written as escapes.
        return re.sub("[\ud800-\udfff]", lambda match: f"\\u{ord(match[0]):04x}", text)

    def _whitespace_start(self, offset: int) -> int:
        """Where the whitespace before `offset` begins. Spaces at the end of a comment are part of it."""
        comment_ends = [comment.end for comment in self.tree.comments if comment.end <= offset]
        text_end = len(self.text[:offset].rstrip(WHITESPACE))
        return max([text_end, *comment_ends])

    def _follows_line_comment(self, offset: int) -> bool:
        return any(comment.end == offset and comment.text.startswith("//") for comment in self.tree.comments)

    def _line_before(self, offset: int) -> str:
        return self.text[line_start(self.text, offset) : offset]

    def _starts_line(self, offset: int) -> bool:
        return not self._line_before(offset).strip(" \t")

    def _indent_at(self, offset: int) -> str:
        line = self._line_before(offset)
        return line.removesuffix(line.lstrip(" \t"))
