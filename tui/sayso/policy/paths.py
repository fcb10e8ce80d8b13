"""Comparing paths as text."""

import re
import unicodedata

# macOS's older file system skips these characters in a name.
_IGNORED_CHARACTERS = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")
# macOS shows the user's files both here and under /, and no symlink says so.
_DATA_VOLUME = "/system/volumes/data/"


def is_within(path: str, folder: str) -> bool:
    """Whether the path is the folder itself or lies below it."""
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def folded(name: str) -> str:
    """The same for all spellings that reach one file on macOS, or on a Windows drive under WSL.

    It may join names that differ elsewhere, so it is for deny rules and risks, and never for allow rules.
    """
    if not name.isascii():
        decomposed = unicodedata.normalize("NFD", _IGNORED_CHARACTERS.sub("", name))
        name = unicodedata.normalize("NFC", decomposed.casefold())
    name = name.lower()
    if name.startswith(_DATA_VOLUME):
        return "/" + name.removeprefix(_DATA_VOLUME)
    return name
