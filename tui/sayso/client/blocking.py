"""One blocking call to the hub, for the command line."""

import json
import os
import socket
from typing import TYPE_CHECKING, Any, TypeVar

from sayso.protocol.wire import CONTROL, UserError
from sayso.storage import paths

if TYPE_CHECKING:
    from sayso.protocol.command import Command

Result = TypeVar("Result")

_PATIENCE = 5.0


class NotRunning(UserError):
    def __init__(self) -> None:
        super().__init__("Sayso is not running")


class Silent(UserError):
    def __init__(self) -> None:
        super().__init__("Sayso does not answer; it may be suspended")


def connect() -> socket.socket:
    path, hub = paths.socket(), socket.socket(socket.AF_UNIX)
    try:
        if path.parent.lstat().st_uid != os.geteuid():
            raise PermissionError
        hub.settimeout(_PATIENCE)
        hub.connect(str(path))
    except OSError:
        hub.close()
        raise NotRunning from None
    return hub


def send(command: "Command[Result]") -> Result:
    """Raises UserError."""
    # Imported here, so that the status bar does not pay for the types.
    from sayso.protocol.command import read_result, to_message

    return read_result(command, call(**to_message(command)))


def call(op: str, **arguments: object) -> Any:
    """Raises UserError."""
    try:
        with connect() as hub, hub.makefile("rb") as replies:
            hub.sendall(CONTROL + json.dumps({"op": op, **arguments}).encode() + b"\n")
            reply = json.loads(replies.readline())
    except TimeoutError:
        raise Silent from None
    except (OSError, ValueError):
        raise UserError("Sayso hung up before it answered") from None
    if not reply["ok"]:
        raise UserError(reply["error"])
    return reply["result"]
