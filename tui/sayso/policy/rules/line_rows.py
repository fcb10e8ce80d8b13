"""The choices of rules for the parts of a shell line."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from sayso.policy.rules.choices import Choice, Proposal, Row
from sayso.policy.rules.coverage import Coverage, line_of
from sayso.policy.rules.line import Line
from sayso.policy.rules.model import Query
from sayso.policy.rules.parts import Part
from sayso.policy.rules.prefixes import naming_words
from sayso.policy.rules.workspace import Zone

_READING = Proposal("set", "read")
_SET_DETAILS = {
    "read": "ls, cat, grep, head, git diff and the like. They write and run nothing, and name no secrets.",
    "github": "gh shows and lists its pull requests, issues, checks, runs and releases. It changes nothing.",
    "temp": "The same viewers and filters, on files in a temporary folder.",
    "temp-changes": "mkdir, touch, tee and rm, in a temporary folder only.",
}


def line_rows(coverage: Coverage, call: Query, *, is_first: bool) -> list[Row]:
    """`is_first` says that the project has no grant yet."""
    line = line_of(call)
    if not line.is_understood or any(map(coverage.rewrites_named_file, line.parts)):
        return []
    uncovered = _uncovered_parts(coverage, line)
    in_sets = [part for part in uncovered if part.sets]
    others = [part for part in uncovered if not part.sets]
    if any(part.names_temporary_file for part in others):
        return []

    reason = _why_whole_line(others, line)
    if not reason:
        rows = _merged(_part_row(part) for part in others)
        return [*rows, *_set_rows(in_sets, coverage, call, is_first=is_first)]
    if line.may_run_temporary_file:
        return []
    whole = Proposal("command", (call.command or "").strip())
    row = Row((Choice((whole,), f"Only this line, as {reason}."),), 0)
    return [row, *_set_rows([], coverage, call, is_first=is_first)]


def _uncovered_parts(coverage: Coverage, line: Line) -> list[Part]:
    parts = [part for part in line.parts if not part.needs_no_rule and not coverage.of_part(part)]
    # The rule for a command in another repository will cover the `cd` to it as well.
    visited = {part.visits for part in parts if not part.enters}
    return [part for part in parts if not (part.enters and part.visits in visited)]


def _set_rows(parts: Sequence[Part], coverage: Coverage, call: Query, *, is_first: bool) -> Iterator[Row]:
    repositories = dict.fromkeys([None, *(part.visits for part in parts)])
    for visits, name in product(repositories, _SET_DETAILS):
        if coverage.has_set(name, visits):
            continue
        whole_set = Proposal("set", name, visits)
        members = [part for part in parts if part.visits == visits and name in part.sets]
        if whole_set != _READING:
            if members:
                yield _set_row(whole_set, members, is_default=True)
        elif members or (is_first and call.can_read_project):
            is_wanted = is_first or coverage.inside_sandbox().has_set("read", None)
            yield _set_row(whole_set, members, is_default=is_wanted)


def _why_whole_line(parts: Sequence[Part], line: Line) -> str:
    """Why the parts cannot have rules of their own."""
    if all(part.needs_no_rule for part in line.parts):
        return "it only changes folder"
    for part in parts:
        program = part.words[0].text
        if program == "cd" or not part.is_in_project:
            return "it leaves the project"
        if part.starts_others:
            return f"{program} runs other commands"
        if part.is_fed:
            return f"its input could tell {program} what to do"
    return ""


def _part_row(part: Part) -> Row:
    detail = f"Only these words, as {part.why_exact}." if part.why_exact else "Only these words."
    choices = [Choice((_exact(part),), detail)]
    if part.signature:
        choices.append(Choice((action_of(part),), f"With {part.signature.open_arguments}."))
    default = len(choices) - 1
    if prefix := prefix_of(part):
        choices.append(Choice((prefix,), "With anything after it, even options that run or write something."))
    return Row(tuple(choices), default)


def _merged(rows: Iterable[Row]) -> list[Row]:
    """Parts with the same default share a row."""
    groups: dict[tuple[Proposal, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(row.choices[row.default].proposals, []).append(row)
    return [_shared_row(group) for group in groups.values()]


def _shared_row(rows: Sequence[Row]) -> Row:
    first = rows[0]
    exact = tuple(dict.fromkeys(row.choices[0].proposals[0] for row in rows))
    if len(exact) == 1:
        return first
    # A prefix for one of them might not cover the others.
    return Row((first.choices[0]._replace(proposals=exact), first.choices[first.default]), first.default)


def _set_row(whole_set: Proposal, parts: Sequence[Part], *, is_default: bool) -> Row:
    """A user who has revoked the set, or turned it down, starts on the narrower choice."""
    narrower = tuple(dict.fromkeys(map(_narrower_than_set, parts)))
    choices = (Choice(narrower), Choice((whole_set,), _SET_DETAILS[whole_set.pattern]))
    return Row(choices, 1 if is_default else 0)


def _narrower_than_set(part: Part) -> Proposal:
    if part.signature and Zone.TEMPORARY not in part.signature.paths.values():
        return action_of(part)
    return _exact(part)


def _exact(part: Part) -> Proposal:
    return Proposal("command", part.text, part.visits)


def action_of(part: Part) -> Proposal:
    return Proposal("action", shlex.join(part.signature.words if part.signature else ()), part.visits)


def prefix_of(part: Part) -> Proposal | None:
    if not part.forms or part.starts_others or any(word.is_glob for word in part.words):
        return None
    words = naming_words(part.forms[0])
    return Proposal("prefix", shlex.join(words), part.visits) if words else None
