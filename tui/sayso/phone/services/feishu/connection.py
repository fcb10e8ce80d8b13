"""One WebSocket to Feishu, on which events come and are answered."""

import contextlib
import logging
from collections.abc import AsyncIterator
from dataclasses import dataclass
from urllib.parse import parse_qs, urlsplit

import anyio
from websockets.asyncio import client as websocket_client
from websockets.asyncio.client import ClientConnection
from websockets.exceptions import InvalidProxy, InvalidStatus, ProxyError, WebSocketException
from websockets.http11 import Response

from sayso.core import jsonio
from sayso.core.jsonio import Json, number
from sayso.phone.channel import ConnectionLost, PhoneError
from sayso.phone.services import http
from sayso.phone.services.feishu import errors, frames
from sayso.phone.services.feishu.api import Endpoint
from sayso.phone.services.feishu.events import Tap, Text, read_event

_DEFAULT_PING_INTERVAL = 120.0
_MIN_PING_INTERVAL = 1.0
_CLOSE_TIMEOUT = 1.0
# The SDK takes taps only in frames of the first type, but they are reported to come in both.
_EVENT_FRAME_TYPES = ("event", "card")


@dataclass(frozen=True, slots=True)
class Delivery:
    """Feishu wants a reply to each within 3 s, even to one that Sayso has no use for."""

    event: Tap | Text | None
    frame: frames.Frame
    came_at: float


class Connection:
    """Pings go out only while `receive` waits."""

    def __init__(self, socket: ClientConnection, service: int, config: Json) -> None:
        self._socket = socket
        self._service = service
        self._joiner = frames.Joiner()
        self._ping_interval = _DEFAULT_PING_INTERVAL
        self._ping_at = anyio.current_time()
        self._heard_at = anyio.current_time()
        self._configure(config)

    async def receive(self) -> Delivery:
        """Raises PhoneError once the connection is lost."""
        while True:
            frame = await self._next_frame()
            if frame.method == frames.CONTROL and frame.header("type") == "pong":
                self._configure(jsonio.load_object(frame.payload) or {})
            elif frame.method == frames.DATA and frame.header("type") in _EVENT_FRAME_TYPES:
                payload = self._joiner.add(frame)
                if payload is not None:
                    return Delivery(read_event(payload), frame, anyio.current_time())

    async def reply(self, delivery: Delivery, result: Json | None = None) -> None:
        seconds_taken = anyio.current_time() - delivery.came_at
        await self._send(frames.reply_to(delivery.frame, result or {}, seconds_taken))

    def _configure(self, config: Json) -> None:
        if interval := number(config, "PingInterval"):
            self._ping_interval = max(interval, _MIN_PING_INTERVAL)

    async def _next_frame(self) -> frames.Frame:
        while True:
            if anyio.current_time() >= self._ping_at:
                await self._ping()
            with anyio.CancelScope(deadline=self._ping_at):
                try:
                    data = await self._socket.recv(decode=False)
                except (WebSocketException, OSError):
                    raise ConnectionLost(errors.LOST) from None
                self._heard_at = anyio.current_time()
                return frames.decode(data)

    async def _ping(self) -> None:
        # The library's own pings find a dead network. These find a gateway with nothing behind it.
        if anyio.current_time() - self._heard_at > 2 * self._ping_interval + http.TIMEOUT:
            raise ConnectionLost(errors.LOST)
        self._ping_at = anyio.current_time() + self._ping_interval
        await self._send(frames.ping(self._service))

    async def _send(self, frame: frames.Frame) -> None:
        """A loss is left for `receive` to report."""
        with contextlib.suppress(WebSocketException, OSError), anyio.move_on_after(http.TIMEOUT):
            await self._socket.send(frames.encode(frame))


@contextlib.asynccontextmanager
async def connect(endpoint: Endpoint, proxy: str) -> AsyncIterator[Connection]:
    """Raises PhoneError."""
    with errors.reaching_feishu():
        service = int(parse_qs(urlsplit(endpoint.url).query)["service_id"][0])
        if service < 0:
            raise PhoneError(errors.NOT_FEISHU)
        socket = await _open_socket(endpoint.url, proxy)
    try:
        yield Connection(socket, service, endpoint.config)
    finally:
        # Feishu would go on giving taps to a connection that it believes to be open.
        with anyio.move_on_after(_CLOSE_TIMEOUT, shield=True):
            await socket.close()
        socket.transport.abort()


async def _open_socket(url: str, proxy: str) -> ClientConnection:
    # The library's log would quote the URL, which holds a ticket.
    silent_logger = logging.Logger(__name__, logging.CRITICAL + 1)
    try:
        return await websocket_client.connect(
            url,
            proxy=proxy or True,  # True is for the usual variables
            open_timeout=None,
            logger=silent_logger,
        )
    except InvalidStatus as error:
        raise _refusal(error.response) from None
    except (InvalidProxy, ProxyError):
        raise PhoneError("the proxy does not pass Feishu's WebSocket. Check it, or use another") from None
    except ImportError:
        raise PhoneError("a SOCKS proxy needs python-socks. Run `pipx inject sayso python-socks`") from None


def _refusal(response: Response) -> PhoneError:
    for name in ("handshake-autherrcode", "handshake-status"):
        code = response.headers.get(name, "")
        if code.isdecimal():
            return errors.refusal(int(code))
    return errors.refusal(0, response.status_code)
