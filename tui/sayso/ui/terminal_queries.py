"""Cursor-position queries, and which of them the terminal has answered.

A terminal handles its output in order, so a reply proves that all before the query has arrived. Each query
moves the cursor to a place of its own first, so that a late or a lost reply is not taken for another's.
"""

from collections import deque
from typing import NamedTuple

from textual.geometry import Offset

# Not the top row: F3 with a modifier sends the same bytes as a reply from there.
_QUERY_ROW = 1
_FIRST_COLUMN = 2
_REPORT_POSITION = "\x1b[6n"


class Query(NamedTuple):
    """One query: how many came before it, and where it puts the cursor."""

    number: int
    position: Offset

    def sequence(self, cursor: Offset) -> str:
        """What to send. It leaves the cursor at `cursor`."""
        return _move_to(self.position) + _REPORT_POSITION + _move_to(cursor)


def _move_to(position: Offset) -> str:
    return f"\x1b[{position.y + 1};{position.x + 1}H"


def is_function_key(position: Offset) -> bool:
    """Whether what was parsed as a reply is F3 with Shift, Alt or Ctrl."""
    return position.y == 0 and position.x > 0


class Queries:
    """Pairs replies with queries. Where that is in doubt, a reply counts for the older query."""

    def __init__(self) -> None:
        self._count = 0
        self._unanswered: deque[Query] = deque()
        self._reports_true_positions = False

    def new(self, width: int) -> Query:
        column = (_FIRST_COLUMN + self._count) % max(width, 1)
        query = Query(self._count, Offset(column, _QUERY_ROW))
        self._count += 1
        self._unanswered.append(query)
        return query

    def answered_by(self, position: Offset) -> Query | None:
        """The query that this reply answers, if any. Those before it will get no reply any more."""
        query = next((query for query in self._unanswered if query.position == position), None)
        if query:
            self._reports_true_positions = True
        elif self._unanswered and not self._reports_true_positions:
            query = self._unanswered[0]
        else:
            return None
        while self._unanswered.popleft() != query:
            pass
        return query
