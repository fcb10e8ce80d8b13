"""What the declaration of a setting holds. The declarations themselves are in schema.py."""

import dataclasses
from typing import Any, NamedTuple, TypeVar

from sayso.config.value_types import ValueType
from sayso.storage.toml_lines import KeyPath

T = TypeVar("T")


class Setting(NamedTuple):
    """One setting, as the reader, a new file, the settings screens and the manual know it."""

    key: KeyPath
    type: ValueType[Any]
    default: object
    help: str
    label: str
    page: str
    cautious: bool
    in_new_file: object

    @property
    def name(self) -> str:
        return self.key[-1]

    @property
    def table(self) -> str:
        """Empty for a setting at the top of the file."""
        return ".".join(self.key[:-1])


def setting(
    type: ValueType[T],
    *,
    default: object,
    help: str,
    label: str = "",
    page: str = "",
    cautious: bool = False,
    in_new_file: object = None,
) -> T:
    """Declare a field of a dataclass as a setting. The field's name is its key.

    default:  as the file would have it.
    label:    its row on the settings screens. With none, it is set in the file only.
    page:     the page of docs/ that says more.
    cautious: its default allows the least, so the default replaces a bad value, not the last good value.
    in_new_file: what a new file gets in place of the default, which older files must go on meaning.
    """
    if in_new_file is None:
        in_new_file = default
    declared = Setting((), type, default, help, label, page, cautious, in_new_file)
    return dataclasses.field(default=type.parse(default), metadata={"setting": declared})


def declared_in(section: type[Any], table: KeyPath = ()) -> dict[KeyPath, Setting]:
    """The settings among a dataclass's fields, in their order."""
    settings = {}
    for field in dataclasses.fields(section):
        if "setting" in field.metadata:
            key = (*table, field.name)
            settings[key] = field.metadata["setting"]._replace(key=key)
    return settings
