"""The operations in docs/protocol.md, and the fields of what they take and return."""

import dataclasses
import enum
import inspect
import types
import typing

from sayso.protocol.command import result_type
from sayso.protocol.commands import COMMANDS
from sayso.protocol.results import TraceEntry
from tests.manual.markdown import table, with_section

_SCALARS = {str: "text", int: "number", float: "number", bool: "boolean", type(None): "null"}


class _Types:
    """Spells types, and keeps the objects among them for a table of their own."""

    def __init__(self):
        self.objects = {}

    def spell(self, annotation):
        origin = typing.get_origin(annotation)
        members = typing.get_args(annotation)
        if annotation in _SCALARS:
            return _SCALARS[annotation]
        if origin in (typing.Union, types.UnionType):
            return " or ".join(dict.fromkeys(map(self.spell, members)))
        if origin in (tuple, list):
            return f"[{self.spell(members[0])}]"
        if origin is dict:
            return f"{{name: {self.spell(members[1])}}}"
        if origin is typing.Literal:
            return _choices(members)
        name = annotation.__name__
        if name not in self.objects:
            self.objects[name] = ""  # its place, before those of its fields
            self.objects[name] = self._describe(annotation)
        return name

    def _describe(self, kind):
        if issubclass(kind, enum.Enum):
            return _choices(kind)
        fields = typing.get_type_hints(kind)
        if dataclasses.is_dataclass(kind):
            fields = {field.name: fields[field.name] for field in dataclasses.fields(kind)}
        return ", ".join(f"`{name}` {self.spell(annotation)}" for name, annotation in fields.items())


def _choices(values):
    return " or ".join(f'`"{value}"`' for value in values)


def _arguments(kind, spelling):
    hints = typing.get_type_hints(kind)
    arguments = []
    for name, parameter in inspect.signature(kind).parameters.items():
        if name == "host":
            continue
        text = f"`{name}` {spelling.spell(hints[name]).removesuffix(' or null')}"
        arguments.append(f"**{text}**" if parameter.default is parameter.empty else text)
    return ", ".join(arguments)


def _row(op, kind, spelling):
    name = f"`{op}`"
    if kind.guarded:
        name += " \\*"
    if kind.local_only:
        name += " †"
    return name, _arguments(kind, spelling), spelling.spell(result_type(kind)), " ".join(kind.__doc__.split())


def render():
    spelling = _Types()
    operations = [_row(op, kind, spelling) for op, kind in COMMANDS.items()]
    spelling.spell(TraceEntry)
    tables = (
        table(("`op`", "Arguments", "Result", "Meaning"), operations),
        "\\* Refused from [inside an agent](privacy.md#what-is-defended). † Never passed on to another host.",
        table(("Type", "Fields or values"), spelling.objects.items()),
    )
    return with_section("protocol.md", "the operations", "\n\n".join(tables))
