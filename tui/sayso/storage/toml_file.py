"""Reading and editing the TOML files that people may edit too."""

import codecs
import contextlib
import fcntl
import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sayso.fileedit import files

if TYPE_CHECKING:
    from tomlkit import TOMLDocument


class BadFile(Exception):
    """One of Sayso's own files cannot be used."""


class TomlError(BadFile):
    """A file that cannot be used, as `PATH:LINE: cause`."""

    def __init__(self, path: Path, line: int | None, cause: str) -> None:
        super().__init__(f"{path}:{line}: {cause}" if line else f"{path}: {cause}")


def _read(path: Path) -> bytes:
    try:
        return files.read(path) or b""
    except files.SettingsError as error:
        raise TomlError(path, None, error.cause) from None


def _decode(path: Path, data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise TomlError(path, None, "it is saved as UTF-16; save it as UTF-8")
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise TomlError(path, data.count(b"\n", 0, error.start) + 1, "it is not UTF-8") from None


def read(path: Path) -> tuple[dict[str, Any], str]:
    """The file's values, and its text for finding lines. A missing file is empty."""
    text = _decode(path, _read(path))
    try:
        return tomllib.loads(text), text
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).partition(" (at ")
        line = re.match(r"line (\d+)", place)
        raise TomlError(path, int(line[1]) if line else text.count("\n") + 1, cause) from None
    except RecursionError:
        raise TomlError(path, None, "it is nested too deeply") from None


def line_of(text: str, parts: tuple[str, ...]) -> int | None:
    """Where a key is set: its last part, after the first mention of its table."""
    position = 0
    for key in parts:
        pattern = rf"""(?m)^[^#\n]*?(?<![\w-])["']?{re.escape(key)}["']?\s*[=.\]]"""
        found = re.compile(pattern).search(text, position)
        if found is None:
            return None
        position = found.start()
    return text.count("\n", 0, position) + 1


@contextlib.contextmanager
def editing(path: Path, template: str) -> Iterator["TOMLDocument"]:
    """Edit the file under a lock, keeping its comments, BOM and line ends. A new one starts as `template`."""
    import tomlkit

    try:
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            before, text = _read(path), read(path)[1]
            document = tomlkit.parse(text if text.strip() else template)
            yield document
            after = document.as_string().replace("\n", "\r\n" if b"\r\n" in before else "\n")
            data = after.encode("utf-8-sig" if before.startswith(codecs.BOM_UTF8) else "utf-8")
            if data != before:
                files.write_atomic(path, data)
        finally:
            os.close(folder)
    except OSError as error:
        raise TomlError(path, None, error.strerror or str(error)) from None
