"""Own one table of a TOML file. It is added at the end, and the rest of the text is never touched."""

import json
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sayso.fileedit import jsonc
from sayso.fileedit.claims import Claim
from sayso.fileedit.files import Change, SettingsError

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")


class Table:
    """The table `[parent.name]` of a file as it is now. Every method raises SettingsError."""

    def __init__(self, path: Path, store: Path, parent: str, name: str) -> None:
        self._parent, self._name = parent, name
        self._claim = Claim(path, store, f"{parent}.{name}")
        try:
            self._text = jsonc.decode(self._claim.before or b"")
            self._rest, self.value = self._split(self._text)
        except (jsonc.ContentError, tomllib.TOMLDecodeError) as error:
            raise SettingsError(path, str(error)) from None
        self._newline = "\r\n" if "\r\n" in self._text else "\n"

    def put(self, value: Mapping[str, Any] | None) -> Change:
        """Make the table hold just `value`, or with None remove it."""
        if value == self.value:
            return Change(self._claim.path, self._claim.before, self._claim.before)
        notes = self._claim.notes if self.value is not None else {"created_file": self._claim.before is None}
        text = self._text if self.value is None else self._without(notes.get("open_line") is True)
        if value is not None:
            notes = notes | {"open_line": bool(text) and not text.endswith("\n")}
            lines = [f"[{self._parent}.{self._name}]", *_pairs(value), ""]
            text += self._newline * (bool(text) + notes["open_line"]) + self._newline.join(lines)
        try:
            sound = self._split(text) == (self._rest, value)
            text.encode()
        except (tomllib.TOMLDecodeError, UnicodeEncodeError):
            sound = False
        if not sound:
            cause = f"left alone, because {self._parent} is not written as [{self._parent}.NAME] tables"
            raise SettingsError(self._claim.path, cause)
        is_spare = not text and notes.get("created_file") is True
        return self._claim.change(None if is_spare else text, None if value is None else notes)

    def _split(self, text: str) -> tuple[str, Any]:
        """Everything but our table, in a form to compare, and our table."""
        try:
            values = tomllib.loads(text)
        except RecursionError:
            raise SettingsError(self._claim.path, "is nested too deeply") from None
        parent = values.setdefault(self._parent, {})
        if not isinstance(parent, dict):
            raise SettingsError(self._claim.path, f"{self._parent} must be a table")
        ours = parent.pop(self._name, None)
        return json.dumps(values, default=str, sort_keys=True), ours

    def _without(self, open_line: bool) -> str:
        """The text less our table, its sub-tables and the blank line before each. Comment lines stay."""
        parent, name = (rf"""[ \t]*["']?{re.escape(key)}["']?[ \t]*""" for key in (self._parent, self._name))
        our_header = re.compile(rf"[ \t]*\[{parent}\.{name}[.\]]")
        kept: list[str] = []
        inside = False
        for found in re.finditer(r"[^\n]*\n|[^\n]+", self._text):
            line = found[0]
            may_switch = line.lstrip().startswith("[") if inside else our_header.match(line)
            if may_switch and _is_whole(self._text[: found.start()]):
                inside = bool(our_header.match(line))
                if inside and kept and not kept[-1].strip():
                    kept.pop()
            if not inside or line.lstrip()[:1] in ("", "#"):
                kept.append(line)
        text = "".join(kept)
        return text.removesuffix(self._newline) if open_line and inside else text


def _is_whole(text: str) -> bool:
    """False if it ends within a string or a list, where a line may only look like a header."""
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return False
    return True


def _pairs(table: Mapping[str, Any]) -> list[str]:
    return [f"{key if _BARE_KEY.fullmatch(key) else _spell(key)} = {_spell(table[key])}" for key in table]


def _spell(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(_pairs(value)) + " }"
    # Strings and lists of them are written alike in JSON and TOML.
    return json.dumps(value, ensure_ascii=False, default=str)
