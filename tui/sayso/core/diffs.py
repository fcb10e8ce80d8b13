"""Work out a file's new text, and the unified diff to it, quickly enough for megabytes."""

import bisect
import difflib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from sayso.core import large_text
from sayso.core.actions import FileChange, Hunk, Replacement

_CONTEXT_LINES = 3
_BARE_HEADER = "@@\n"
# difflib is quadratic, so it only gets regions with up to this many pairs of lines.
_MAX_DIFFLIB_PAIRS = 250_000
# A hunk's lines are looked for exactly, then without trailing whitespace, then without indentation too.
_NORMALIZERS: tuple[Callable[[str], str], ...] = (str, str.rstrip, str.strip)


# Applying a change


def new_text(old: str, change: FileChange) -> str | None:
    """The file after the change, or None if the change does not fit it."""
    if change.deletes:
        return ""
    if change.content is not None:
        return change.content
    text = old
    for replacement in change.replacements:
        if not _fits(replacement, text):
            return None
        text = text.replace(replacement.old, replacement.new)
    if change.hunks:
        return _apply_hunks(text, change.hunks)
    return text


def _fits(replacement: Replacement, text: str) -> bool:
    if not replacement.old:  # This is how an empty file is filled.
        return not text
    if replacement.everywhere:
        return replacement.old in text
    return text.count(replacement.old) == 1


def _apply_hunks(text: str, hunks: Sequence[Hunk]) -> str | None:
    lines = large_text.split_lines(text.removesuffix("\n")) if text else []
    result: list[str] = []
    position = 0
    for hunk in hunks:
        start = _find_hunk(lines, hunk, position)
        if start is None:
            return None
        result.extend(lines[position:start])
        result.extend(hunk.new)
        position = start + len(hunk.old)
    result.extend(lines[position:])
    return large_text.join(chain(result, [""]), "\n")


def _find_hunk(lines: list[str], hunk: Hunk, start: int) -> int | None:
    for anchor in hunk.anchors:
        index = _find_lines(lines, [anchor], start)
        if index is None:
            return None
        start = index + 1
    # A hunk with no old lines appends.
    if hunk.at_end or not hunk.old:
        start = max(start, len(lines) - len(hunk.old))
    return _find_lines(lines, hunk.old, start)


def _find_lines(lines: list[str], wanted: Sequence[str], start: int) -> int | None:
    """The first index from `start` on at which the wanted lines stand."""
    if not wanted:
        return start
    for normalize in _NORMALIZERS:
        # Searching one string is much faster than comparing lists.
        haystack = _between_newlines(map(normalize, lines[start:]))
        needle = _between_newlines(map(normalize, wanted))
        offset = haystack.find(needle)
        if offset >= 0:
            return start + haystack.count("\n", 0, offset)
    return None


def _between_newlines(lines: Iterable[str]) -> str:
    return large_text.join(chain([""], lines, [""]), "\n")


# Writing a diff


class _Region(NamedTuple):
    """A range of old lines, and the range of new lines that takes its place."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


def fragments(change: FileChange) -> str:
    """The change alone, for when its place in the file is not known. The hunks have no line numbers."""
    diffs = [_fragment(replacement.old, replacement.new) for replacement in change.replacements]
    for hunk in change.hunks:
        diffs += [f"@@ {anchor}\n" for anchor in hunk.anchors]
        fragment = _fragment("\n".join(hunk.old), "\n".join(hunk.new))
        diffs.append(fragment.removeprefix(_BARE_HEADER) if hunk.anchors else fragment)
    return "".join(diffs)


def _fragment(old: str, new: str) -> str:
    return unified(_as_lines(old), _as_lines(new), numbered=False)


def _as_lines(fragment: str) -> str:
    return f"{fragment}\n" if fragment else ""


def unified(old_text: str, new_text: str, *, numbered: bool = True) -> str:
    old = _split_lines(old_text)
    new = _split_lines(new_text)
    rows: list[str] = []
    for regions in _group_nearby(_changed_regions(old, new)):
        first = regions[0]
        leading_context = min(_CONTEXT_LINES, first.old_start)
        position = first.old_start - leading_context
        if numbered:
            rows.append(f"@@ -{position + 1} +{first.new_start - leading_context + 1} @@\n")
        else:
            rows.append(_BARE_HEADER)
        for region in regions:
            rows.append(_diff_rows(" ", old[position : region.old_start]))
            rows.append(_diff_rows("-", old[region.old_start : region.old_end]))
            rows.append(_diff_rows("+", new[region.new_start : region.new_end]))
            position = region.old_end
        rows.append(_diff_rows(" ", old[position : position + _CONTEXT_LINES]))
    return "".join(rows)


def _split_lines(text: str) -> list[str]:
    # Not `splitlines`, which would hide form feeds and the like.
    lines = large_text.split_lines(text, ending="\n")
    if not lines[-1]:
        lines.pop()
    return lines


def _diff_rows(sign: str, lines: list[str]) -> str:
    if not lines:
        return ""
    rows = sign + large_text.join(lines, sign)
    return rows if rows.endswith("\n") else rows + "\n\\ no newline at the end\n"


def _group_nearby(regions: Iterable[_Region]) -> list[list[_Region]]:
    """Regions whose context would touch go under one header."""
    groups: list[list[_Region]] = []
    previous_end = 0
    for region in regions:
        if groups and region.old_start - previous_end <= 2 * _CONTEXT_LINES:
            groups[-1].append(region)
        else:
            groups.append([region])
        previous_end = region.old_end
    return groups


def _changed_regions(old: list[str], new: list[str]) -> Iterator[_Region]:
    """A patience diff: match the lines that are unique first, then compare what lies between them."""
    old_start = 0
    new_start = 0
    ends_of_both = (len(old), len(new))
    for old_end, new_end in (*_unique_matches(old, new), ends_of_both):
        if old_start < old_end or new_start < new_end:
            yield from _changes_within(old, new, _Region(old_start, old_end, new_start, new_end))
        old_start = old_end + 1
        new_start = new_end + 1


def _changes_within(old: list[str], new: list[str], region: _Region) -> Iterator[_Region]:
    old_start, old_end, new_start, new_end = region
    while old_start < old_end and new_start < new_end and old[old_start] == new[new_start]:
        old_start += 1
        new_start += 1
    while old_start < old_end and new_start < new_end and old[old_end - 1] == new[new_end - 1]:
        old_end -= 1
        new_end -= 1
    if old_start == old_end and new_start == new_end:
        return

    pairs = (old_end - old_start) * (new_end - new_start)
    if pairs <= 1 or pairs > _MAX_DIFFLIB_PAIRS:
        yield _Region(old_start, old_end, new_start, new_end)
        return
    matcher = difflib.SequenceMatcher(None, old[old_start:old_end], new[new_start:new_end])
    for tag, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        if tag != "equal":
            yield _Region(old_start + old_from, old_start + old_to, new_start + new_from, new_start + new_to)


def _unique_matches(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """(old index, new index) of the most lines that each side has just once, and in the same order."""
    if not old or not new:
        return []
    # Generators, so that other threads get their turns.
    old_counts = Counter(line for line in old)
    new_counts = Counter(line for line in new)
    new_indexes = {
        line: index for index, line in enumerate(new) if new_counts[line] == 1 and old_counts.get(line) == 1
    }
    matches = [(index, new_indexes[line]) for index, line in enumerate(old) if line in new_indexes]
    return _longest_increasing(matches)


def _longest_increasing(matches: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest subsequence whose new indexes increase, by patience sorting."""
    pile_tops: list[int] = []
    piles = []  # The pile that each match went onto.
    for _, new_index in matches:
        pile = bisect.bisect_left(pile_tops, new_index)
        if pile == len(pile_tops):
            pile_tops.append(new_index)
        else:
            pile_tops[pile] = new_index
        piles.append(pile)

    # Going backwards, take one match from each pile, from the last pile to the first.
    chosen = []
    wanted_pile = len(pile_tops) - 1
    for match, pile in zip(reversed(matches), reversed(piles), strict=True):
        if pile == wanted_pile:
            chosen.append(match)
            wanted_pile -= 1
    chosen.reverse()
    return chosen
