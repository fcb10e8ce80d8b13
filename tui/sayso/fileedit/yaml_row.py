"""Keep one row in a YAML file whose top level is a list, by splicing its text.

A row holds entries, as `- KEY: [ENTRY, ...]`. Ours are known by content, since a tool may drop comments.
The parser only finds places and checks the result: it never writes, and no tag is evaluated.
"""

import codecs
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from sayso.fileedit import jsonc
from sayso.fileedit.files import Change, SettingsError, check_writable, read
from sayso.fileedit.jsonc import ContentError
from sayso.fileedit.receipts import load_receipt

Entry = dict[str, Any]
IsOurs = Callable[[Entry], bool]
Notes = dict[str, Any]


def entries(path: Path, data: bytes | None) -> list[Entry]:
    """Every entry in `data`, whoever put it there. All scalars are strings. `path` is only for messages."""
    return [_plain(entry) for row in _rows(_load(path, data)) for entry in _entries(row)]


def plan(path: Path, row: str | None, is_ours: IsOurs, store: Path) -> Change:
    """The change after which `row` holds our only entry, or with None, there is none. Writes nothing."""
    before = read(path)
    original = _load(path, before)
    ours = [entry for entry in entries(path, before) if is_ours(entry)]
    if ours == entries(path, (row or "").encode()):
        return Change(path, before, before)
    text, notes = None if before is None else original, dict[str, Any]()
    try:
        if ours:
            text = _without(original, is_ours, load_receipt(store, path).notes)
        if row:
            text, notes = _with(path, text, row)
        expected = _theirs(original, is_ours) + [_plain(each) for each in _rows(row or "")]
        sound = [_plain(each) for each in _rows(text or "")] == expected
    except (yaml.YAMLError, ValueError):
        sound = False
    if not sound:
        raise SettingsError(path, "left alone, because the edit would not have changed just Sayso's row")
    check_writable(path)
    bom = codecs.BOM_UTF8 if before and before.startswith(codecs.BOM_UTF8) else b""
    return Change(path, before, None if text is None else bom + text.encode(), notes)


def _load(path: Path, data: bytes | None) -> str:
    try:
        text = jsonc.decode(data or b"")
        root = _root(text)
        if root is not None and not isinstance(root, SequenceNode):
            raise ContentError.at(text, root.start_mark.index, "the top level must be a list")
        if root is not None:
            _plain(root)
    except ContentError as error:
        raise SettingsError(path, str(error)) from None
    except yaml.MarkedYAMLError as error:
        mark, cause = error.problem_mark, ", ".join(filter(None, (error.context, error.problem)))
        raise SettingsError(path, str(ContentError.at(text, mark.index if mark else 0, cause))) from None
    except yaml.YAMLError:
        raise SettingsError(path, "has a control character, which YAML does not allow") from None
    except RecursionError:
        raise SettingsError(path, "is nested too deeply, or contains itself") from None
    return text


def _root(text: str) -> Node | None:
    """None if the file has only comments and markers."""
    root: Node | None = yaml.compose(_ended(text), yaml.SafeLoader)
    return None if root is None or root.start_mark.index == root.end_mark.index else root


def _rows(text: str) -> list[Node]:
    root = _root(text)
    if root is not None and not isinstance(root, SequenceNode):
        raise ValueError("not a list")
    return root.value if root else []


def _lists(row: Node) -> list[SequenceNode]:
    members = row.value if isinstance(row, MappingNode) else []
    return [value for _, value in members if isinstance(value, SequenceNode)]


def _entries(row: Node) -> list[Node]:
    return [entry for each in _lists(row) for entry in each.value if isinstance(entry, MappingNode)]


def _plain(node: Node) -> Any:
    if isinstance(node, MappingNode):
        return {str(_plain(key)): _plain(value) for key, value in node.value}
    return [_plain(item) for item in node.value] if isinstance(node, SequenceNode) else node.value


def _ours(text: str, is_ours: IsOurs) -> Iterator[tuple[Node, list[Node]]]:
    """Each row with what must go from it: our entries, or the row itself if it holds nothing else."""
    for row in _rows(text):
        found = [entry for entry in _entries(row) if is_ours(_plain(entry))]
        whole = found and len(row.value) == 1 and len(found) == len(_lists(row)[0].value)
        yield row, [row] if whole else found


def _theirs(text: str, is_ours: IsOurs) -> list[Any]:
    kept = []
    for row, going in _ours(text, is_ours):
        for each in _lists(row):
            each.value = [entry for entry in each.value if entry not in going]
        kept += [_plain(row)] * (row not in going)
    return kept


def _newline(text: str) -> str:
    found = re.search(r"\r\n|\r|\n", text)
    return found[0] if found else "\n"


def _ended(text: str) -> str:
    return text if text[-1:] in ("", "\n", "\r") else text + _newline(text)


def _line_start(text: str, at: int) -> int:
    return max(text.rfind("\n", 0, at), text.rfind("\r", 0, at)) + 1


def _line_end(text: str, at: int) -> int:
    found = re.compile(r"\r\n|\r|\n").search(text, at)
    return found.end() if found else len(text)


def _end(node: Node) -> int:
    """Where its last value ends. A block's own end lies past the comments that follow it."""
    while not isinstance(node, ScalarNode) and not getattr(node, "flow_style", True):
        node = node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1]
    return int(node.end_mark.index)


def _append(text: str, lines: str) -> str:
    """Add lines at the end of the document, which a `...` marker may close early."""
    closing = re.search(r"(?<![^\r\n])\.\.\.(?!\S)", text)
    text = text if closing else _ended(text)
    at = closing.start() if closing else len(text)
    return text[:at] + lines.replace("\n", _newline(text)) + text[at:]


def _with(path: Path, before: str | None, row: str) -> tuple[str, Notes]:
    text = before or ""
    root = _root(text)
    if re.search(r"(?<![^\r\n])%TAG\s+!!\s", text):
        raise SettingsError(path, "has a %TAG line that would change the meaning of Sayso's row")
    if isinstance(root, SequenceNode) and root.value:
        if root.flow_style:
            raise SettingsError(path, "is a list in brackets; write each of its rows after a `- ` first")
        dash = re.compile(r"(?<![^\r\n])( *)-(?!\S)").search(text, _line_start(text, root.start_mark.index))
        indented = "".join(f"{dash[1] if dash else ''}{line}\n" for line in row.splitlines())
        return _append(text, indented), {"unended": text != _ended(text)}
    if root:
        # Rows cannot follow `[]`. Comments inside or beside it stay.
        start, end = _line_start(text, root.start_mark.index), _line_end(text, root.end_mark.index)
        rest = re.sub(r"(#[^\r\n]*)|[\[\]] *", lambda found: found[1] or "", text[start:end])
        text = text[:start] + (rest if rest.strip() else "") + text[end:]
    return _append(text, row), {"blank": before, "beside": _ended(text)}


def _without(text: str, is_ours: IsOurs, notes: Notes) -> str | None:
    was_last, has_theirs = False, bool(_theirs(text, is_ours))
    for node in reversed([node for _, going in _ours(text, is_ours) for node in going]):
        start = _line_start(text, text.rindex("-", 0, node.start_mark.index))
        end = _line_end(text, _end(node) - 1)
        comments = [line for line in text[start:end].splitlines(True) if line.lstrip().startswith("#")]
        was_last = was_last or (end == len(text) and not comments)
        text = text[:start] + "".join(comments) + text[end:]
    if has_theirs:
        return text.removesuffix(_newline(text)) if was_last and notes.get("unended") else text
    if _ended(text) == notes.get("beside") and isinstance(blank := notes.get("blank"), str | None):
        return blank
    # A file with no list in it is an error to its reader.
    was_theirs = "unended" in notes or notes.get("blank") is not None
    return _append(text, "[]\n") if text.strip() or was_theirs else None
