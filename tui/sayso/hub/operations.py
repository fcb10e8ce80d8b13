"""A table of what can be asked of the hub."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sayso.core.events import SessionKey
from sayso.core.jsonio import Json, text
from sayso.core.session import Session
from sayso.protocol.wire import UserError

if TYPE_CHECKING:
    from sayso.hub.hub import Hub

# The message's `pid` is that of the process that asked, as the kernel gave it.
Command = Callable[["Hub", Json], Awaitable[object]]


@dataclass(frozen=True, slots=True)
class Operation:
    run: Command
    guarded: bool


class Operations(dict[str, Operation]):
    def open(self, name: str) -> Callable[[Command], Command]:
        """Any process of the user's may ask for it."""
        return lambda command: self.setdefault(name, Operation(command, False)).run

    def guarded(self, name: str) -> Callable[[Command], Command]:
        """It changes something, so an agent may not ask for it."""
        return lambda command: self.setdefault(name, Operation(command, True)).run


def named_session(hub: "Hub", message: Json) -> Session:
    if session := hub.board.sessions.get(SessionKey(text(message, "agent"), text(message, "session_id"))):
        return session
    raise UserError("that session has ended")
