"""Splice values into and out of JSONC text, in the layout of the text around them.

Removing what was appended restores the text exactly. The one exception is the whitespace inside a container
that was empty, which the caller saves with `padding` and puts back with `set_padding`.
"""

import json
import re
from typing import Any

from sayso.fileedit import jsonc
from sayso.fileedit.jsonc import LINE_END, WHITESPACE, Node

# Keys and indexes from the root. Nodes go stale with each edit; addresses do not.
Address = tuple[str | int, ...]
# Start, end and the text to put there.
_Edit = tuple[int, int, str]


class Document:
    def __init__(self, text: str, focus: str | None = None) -> None:
        """`focus` is the only top-level member that will be edited."""
        self._focus = focus
        self.tree = jsonc.parse(text, focus)
        line_end = LINE_END.search(text)
        self._newline = line_end[0] if line_end else "\n"
        members = self.tree.root.children if self.tree.root else []
        indents = (self._indent_at(member.head) for member in members if self._starts_line(member.head))
        self._step = next(indents, "  ")
        self._space = "" if members and text[members[0].start - 1] == ":" else " "

    @property
    def text(self) -> str:
        return self.tree.text

    def find(self, address: Address) -> Node | None:
        node = self.tree.root
        for step in address:
            if node:
                node = node.get(step) if isinstance(step, str) else node.children[step]
        return node

    def node(self, address: Address) -> Node:
        node = self.find(address)
        if node is None:
            raise KeyError(address)
        return node

    def is_vacant(self, address: Address) -> bool:
        """Whether removing this container would take no item and no comment with it."""
        return not self.node(address).children and not self.holds_comment(address)

    def holds_comment(self, address: Address) -> bool:
        node = self.node(address)
        return any(node.head <= start < node.end for start, _ in self.tree.comments)

    def padding(self, address: Address) -> str:
        """The whitespace before a container's closing bracket."""
        closer = self.node(address).end - 1
        return self.text[self._blank_before(closer) : closer]

    def set_padding(self, address: Address, padding: str) -> None:
        closer = self.node(address).end - 1
        start = self._blank_before(closer)
        if not self._ends_line_comment(start) or LINE_END.match(padding):
            self._splice((start, closer, padding))

    def add_root(self) -> None:
        """Give a text that holds no value an empty object, on a line of its own."""
        offset = len(self.text) if self.text.endswith(("\n", "\r")) else 0
        self._splice((offset, offset, "{}" + self._newline))

    def append(self, address: Address, value: Any, key: str | None = None) -> None:
        """Add an item to a list, or a member to an object, after every item and comment in it."""
        container = self.node(address)
        closer = container.end - 1
        offset = self._blank_before(closer)
        outer = self._indent_at(container.start)
        last = container.children[-1] if container.children else None
        broken = bool(LINE_END.search(self.text, offset, closer))

        indent: str | None = None
        if last and self._starts_line(last.head):
            indent = self._indent_at(last.head)
        elif broken or (not last and self._starts_line(container.head)):
            indent = outer + self._step
        item = self._render(value, indent)
        if key is not None:
            item = f"{self._render(key, None)}:{self._space}{item}"
        if indent is not None:
            item = self._newline + indent + item
        elif last:
            item = self._space + item

        if last and last.comma is None:
            self._splice((last.end, last.end, ","), (offset, offset, item))
        elif last:
            self._splice((offset, offset, item + ","))
        elif indent is None or broken:
            self._splice((offset, offset, item))
        else:
            self._splice((offset, closer, item + self._newline + outer))

    def replace(self, address: Address, value: Any) -> None:
        node = self.node(address)
        indent = self._indent_at(node.start) if LINE_END.search(self.text, node.start, node.end) else None
        self.replace_text(address, self._render(value, indent))

    def replace_text(self, address: Address, text: str) -> None:
        node = self.node(address)
        self._splice((node.start, node.end, text))

    def remove(self, address: Address) -> None:
        """Take out an item and one comma. Comments beside the item stay."""
        if not address:
            self._remove_root()
            return
        node, siblings = self.node(address), self.node(address[:-1]).children
        start, end = self._blank_before(node.head), node.end
        edits: list[_Edit] = []
        if node.comma is None:
            if len(siblings) > 1 and (comma := siblings[-2].comma) is not None:
                edits.append((comma, comma + 1, ""))
        elif self.text[end : node.comma].strip(WHITESPACE):
            edits.append((node.comma, node.comma + 1, ""))
        else:
            end = node.comma + 1

        rest = self.text[end:].lstrip(" \t")
        if rest[0] in "]}":
            keep_place = self._ends_line_comment(start)
        else:
            keep_place = rest[0] not in "\r\n" and (node is siblings[0] or self._starts_line(node.head))
        if keep_place:
            # What follows on this line moves into the item's place instead of joining the line above.
            start = node.head
        if keep_place or self._ends_line_comment(start):
            end = len(self.text) - len(rest)
        self._splice(*sorted([*edits, (start, end, "")]))

    def _remove_root(self) -> None:
        root = self.node(())
        line_end = LINE_END.match(self.text, root.end)
        self._splice((root.start, line_end.end() if line_end else root.end, ""))

    def _splice(self, *edits: _Edit) -> None:
        """Apply edits that are given in the order of the text."""
        text = self.text
        for start, end, replacement in reversed(edits):
            text = text[:start] + replacement + text[end:]
        self.tree = jsonc.parse(text, self._focus)

    def _render(self, value: Any, indent: str | None) -> str:
        """`value` over several lines that continue at `indent`, or on one line if that is None."""
        if indent is None:
            text = json.dumps(value, ensure_ascii=False, separators=("," + self._space, ":" + self._space))
        else:
            text = json.dumps(value, ensure_ascii=False, indent=self._step)
            text = text.replace("\n", self._newline + indent)
        # A path that is not UTF-8 holds lone surrogates, which can only be written as escapes.
        return re.sub("[\ud800-\udfff]", lambda match: f"\\u{ord(match[0]):04x}", text)

    def _blank_before(self, offset: int) -> int:
        """Where the whitespace before `offset` begins. Spaces at the end of a comment are part of it."""
        comment_end = max((end for _, end in self.tree.comments if end <= offset), default=0)
        return max(comment_end, len(self.text[:offset].rstrip(WHITESPACE)))

    def _ends_line_comment(self, offset: int) -> bool:
        return any(end == offset and self.text.startswith("//", start) for start, end in self.tree.comments)

    def _line_before(self, offset: int) -> str:
        start = max(self.text.rfind("\n", 0, offset), self.text.rfind("\r", 0, offset)) + 1
        return self.text[start:offset]

    def _starts_line(self, offset: int) -> bool:
        return not self._line_before(offset).strip(" \t")

    def _indent_at(self, offset: int) -> str:
        line = self._line_before(offset)
        return line.removesuffix(line.lstrip(" \t"))
