"""What all commands share, and how one is written to the socket and read from it."""

import functools
import typing
from typing import Any, ClassVar, Generic, TypeVar

import msgspec

from sayso.core import typed_json
from sayso.core.jsonio import Json
from sayso.core.text import one_line
from sayso.protocol.wire import OtherVersion, UserError

Result = TypeVar("Result")
AnyCommand = TypeVar("AnyCommand", bound="Command[Any]")


class Command(msgspec.Struct, Generic[Result], tag_field="op", frozen=True, kw_only=True, omit_defaults=True):
    """A subclass names its result's type and its `op`. Its docstring is its row in the manual."""

    # Refused from inside an agent. Every command that changes something for the user is.
    guarded: ClassVar[bool] = False
    # Never passed on to another host.
    local_only: ClassVar[bool] = False

    host: str | None = None


def op_of(kind: type[Command[Any]]) -> str:
    return str(kind.__struct_config__.tag)


@functools.cache
def result_type(kind: type[Command[Any]]) -> Any:
    return typing.get_args(vars(kind)["__orig_bases__"][0])[0]


def to_message(command: Command[Any]) -> dict[str, Any]:
    message: dict[str, Any] = msgspec.to_builtins(command)
    return message


def from_message(kind: type[AnyCommand], message: Json) -> AnyCommand:
    """Raises UserError, which names the argument that is missing or wrong."""
    # A null argument, or an empty rule, counts as left out.
    arguments = {name: value for name, value in message.items() if value is not None}
    if arguments.get("rule") == {}:
        del arguments["rule"]
    # But a null edit must be refused. Left out, it would allow the unedited command.
    if "command" in message and message["command"] is None:
        arguments["command"] = ""
    try:
        # Not strict, since scripts write 1 for true.
        command: AnyCommand = msgspec.convert(arguments, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise UserError(f"bad argument to {op_of(kind)}: {one_line(str(error), 200)}") from None
    return command


def read_result(command: Command[Result], value: object) -> Result:
    """Raises OtherVersion."""
    shape = result_type(type(command))
    if shape is type(None):
        value = None  # a later hub may have more to say
    try:
        result: Result = typed_json.build(shape, value)
    except ValueError:
        raise OtherVersion from None
    return result
