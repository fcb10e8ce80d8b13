"""Reading Codex's patch format."""

from collections.abc import Iterator

from sayso.core.actions import FileChange, Hunk

_BEGIN = "*** Begin Patch"
_END = "*** End Patch"
_ADD = "*** Add File: "
_UPDATE = "*** Update File: "
_DELETE = "*** Delete File: "
_MOVE = "*** Move to: "
_END_OF_FILE = "*** End of File"
_FILE_HEADERS = (_ADD, _UPDATE, _DELETE)


def parse(patch: str) -> tuple[FileChange, ...] | None:
    """None unless every line is understood, since a line that was skipped might change a file."""
    lines = [line.removesuffix("\r") for line in patch.strip().split("\n")]
    body = lines[1:-1]
    if not body or lines[0].strip() != _BEGIN or lines[-1].strip() != _END:
        return None
    try:
        return tuple(_file_change(header, rest) for header, *rest in _split_by_file(body))
    except ValueError:
        return None


def _split_by_file(lines: list[str]) -> list[list[str]]:
    sections: list[list[str]] = []
    for line in lines:
        if line.startswith(_FILE_HEADERS):
            sections.append([line])
        elif not sections:
            raise ValueError("a line before the first header")
        elif line.lstrip().startswith(_FILE_HEADERS):
            # Codex reads it as a header in some places, and as context in others.
            raise ValueError("an indented header")
        else:
            sections[-1].append(line)
    return sections


def _file_change(header: str, body: list[str]) -> FileChange:
    path = header.partition(": ")[2].rstrip()
    if header.startswith(_ADD):
        if not all(line.startswith("+") for line in body):
            raise ValueError("a line of a new file that is not added")
        return FileChange(path, content="".join(f"{line[1:]}\n" for line in body))
    if header.startswith(_DELETE):
        if any(body):
            raise ValueError("a deletion with a body")
        return FileChange(path, deletes=True)
    moves_to = ""
    if body and body[0].startswith(_MOVE):
        moves_to = body[0].removeprefix(_MOVE).rstrip()
        body = body[1:]
    return FileChange(path, hunks=tuple(_hunks(body)), moves_to=moves_to)


def _hunks(body: list[str]) -> Iterator[Hunk]:
    old: list[str] = []
    new: list[str] = []
    anchors: list[str] = []
    for line in (*body, "@@"):  # the extra marker ends the last hunk
        at_end = line.strip() == _END_OF_FILE
        if line.startswith("@@") or at_end:
            is_blank = old == new and not any(old)
            if not is_blank:
                yield Hunk(tuple(old), tuple(new), tuple(anchors), at_end)
                anchors = []
            old = []
            new = []
            anchor = line.removeprefix("@@ ")
            if line.startswith("@@ ") and anchor.strip():
                anchors.append(anchor)
        elif line.startswith("-"):
            old.append(line[1:])
        elif line.startswith("+"):
            new.append(line[1:])
        elif line.startswith(" ") or not line:
            old.append(line[1:])
            new.append(line[1:])
        else:
            raise ValueError("a line that is neither a change nor context")
