"""Rows by the million. As objects they would fill memory, and hold up each pass of the garbage collector."""

import marshal

from rich.style import Style

from sayso.ui.render.lines import Row

_PAGE_ROWS = 128
# A row's parts, fill, option and whether it is current, with a number for each style.
_PackedRow = tuple[list[tuple[str, int]], int, int | None, bool]


class RowStore:
    """A list of rows that only grows. Each full page of it is packed into bytes."""

    def __init__(self) -> None:
        self.current = range(0)  # the rows of the option under the cursor
        self._pages: list[bytes] = []
        self._last_page: list[Row] = []
        self._open_page: dict[int, list[_PackedRow]] = {}
        self._styles: list[Style] = []
        self._style_numbers: dict[Style, int] = {}

    def __len__(self) -> int:
        return len(self._pages) * _PAGE_ROWS + len(self._last_page)

    def __getitem__(self, index: int) -> Row:
        page, place = divmod(index, _PAGE_ROWS)
        if page == len(self._pages):
            return self._last_page[place]
        parts, fill, option, current = self._unpacked(page)[place]
        return Row(
            [(text, self._styles[style]) for text, style in parts], self._styles[fill], option, current
        )

    def _unpacked(self, page: int) -> list[_PackedRow]:
        if page not in self._open_page:
            self._open_page = {page: marshal.loads(self._pages[page])}
        return self._open_page[page]

    def append(self, row: Row) -> None:
        if row.current:
            self.current = range(self.current.start if self.current else len(self), len(self) + 1)
        self._last_page.append(row)
        if len(self._last_page) == _PAGE_ROWS:
            self._pages.append(marshal.dumps([self._pack(row) for row in self._last_page]))
            self._last_page = []

    def _pack(self, row: Row) -> _PackedRow:
        parts = [(text, self._number(style)) for text, style in row.parts]
        return parts, self._number(row.fill), row.option, row.current

    def _number(self, style: Style) -> int:
        number = self._style_numbers.setdefault(style, len(self._styles))
        if number == len(self._styles):
            self._styles.append(style)
        return number
