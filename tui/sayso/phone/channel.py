"""The one interface to a service. A phone channel carries messages and taps, and knows no requests."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NoReturn, Protocol

from sayso.phone.message import PhoneMessage


class PhoneError(Exception):
    """The text is for the user: the cause, then the cure. It holds no secret, and so no URL."""

    def __init__(self, text: str, *, retry_after: float = 0.0, is_about_message: bool = False) -> None:
        super().__init__(text)
        self.retry_after = retry_after  # the least wait that makes sense
        self.is_about_message = is_about_message  # the service works, and would refuse this one again


class ConnectionLost(PhoneError):
    """The service is out of reach, or has hung up. Connecting again may cure it at once."""


class Listener(Protocol):
    """What a phone channel reports to. Where the service says who wrote, only the paired account counts."""

    def on_connected(self) -> None:
        """From now on, taps get through. It may be called again."""

    async def on_tap(self, token: str, message_id: str = "") -> str:
        """Returns a line for the user, within 2 s. It calls no service, and raises nothing."""

    async def on_text(self, text: str, reply_to: str = "") -> None:
        """Text that was typed since listening first began. `reply_to` is a message's id."""


class PhoneChannel(ABC):
    """Every call has a timeout, and raises only PhoneError. Trying again is the caller's job."""

    can_be_quiet: ClassVar[bool] = True

    @abstractmethod
    def fits(self, message: PhoneMessage) -> bool:
        """Whether all of it, and every button, would reach the phone."""

    @abstractmethod
    async def send(self, message: PhoneMessage) -> str:
        """Returns the message's id."""

    @abstractmethod
    async def replace(self, message_id: str, message: PhoneMessage) -> None:
        """Change a message's text and buttons, with no buzz."""

    @abstractmethod
    async def listen(self, listener: Listener) -> NoReturn:
        """Until the connection fails. A later call loses and repeats as little as the service allows."""

    async def check(self) -> None:  # noqa: B027
        """For a test message: find what would keep a tap from coming back, without disturbing a hub."""

    @abstractmethod
    async def aclose(self) -> None: ...


@dataclass(frozen=True, slots=True)
class Invitation:
    """What the user must do on the phone to pair it."""

    link: str  # shown as text and as a QR code
    instruction: str
