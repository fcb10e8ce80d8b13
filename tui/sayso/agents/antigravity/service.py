"""Calls to one local service. They block, for 2 s at most. No proxy is used and no redirect followed."""

import contextlib
import functools
import http.client
import ssl
import time
from http import HTTPStatus

from sayso.agents.antigravity.servers import LanguageServer, ServiceEndpoint
from sayso.core import jsonio
from sayso.core.jsonio import Json
from sayso.system import processes

_HOST = "127.0.0.1"
_PATH = "/exa.language_server_pb.LanguageServerService/"
_CONNECT_TIMEOUT = 1.0
_CALL_TIMEOUT = 2.0
_MIN_READ_TIMEOUT = 0.01
_CHUNK_BYTES = 256 * 1024
_MAX_RESPONSE_BYTES = 32 * 1024 * 1024
_MIN_PROBE_DELAY = 0.5
_MAX_PROBE_DELAY = 30.0
_PROBE_BODY = {
    "metadata": {
        "ideName": "antigravity",
        "extensionName": "antigravity",
        "locale": "en",
        "ideVersion": "unknown",
    }
}


class ServiceError(Exception):
    """A call failed. It carries no cause, since a cause could hold the token."""


class ServiceClient:
    """Calls one server, on whichever of its endpoints answers."""

    def __init__(self, server: LanguageServer) -> None:
        self.server = server
        self._endpoint: ServiceEndpoint | None = None
        self._probe_delay = _MIN_PROBE_DELAY
        self._next_probe_at = 0.0

    def call(self, method: str, body: Json) -> Json:
        """Sends the call once at most. Raises ServiceError."""
        response = None
        if processes.is_alive(self.server.process):
            endpoint = self._endpoint or self._probe()
            if endpoint:
                response = _post(endpoint, method, body)
        if response is None:
            self._endpoint = None
            raise ServiceError
        return response

    def _probe(self) -> ServiceEndpoint | None:
        """Find the endpoint that answers. While none does, try less and less often."""
        if time.monotonic() < self._next_probe_at:
            return None
        for endpoint in self.server.endpoints():
            response = _post(endpoint, "GetUserStatus", _PROBE_BODY) or {}
            if isinstance(response.get("userStatus"), dict):
                self._endpoint = endpoint
                self._probe_delay = _MIN_PROBE_DELAY
                return endpoint
        self._probe_delay = min(self._probe_delay * 2, _MAX_PROBE_DELAY)
        self._next_probe_at = time.monotonic() + self._probe_delay
        return None


def _post(endpoint: ServiceEndpoint, method: str, body: Json) -> Json | None:
    """None if it fails in any way."""
    deadline = time.monotonic() + _CALL_TIMEOUT
    headers = {
        "Content-Type": "application/json",
        "Connect-Protocol-Version": "1",
        "X-Codeium-Csrf-Token": endpoint.token,
    }
    try:
        with contextlib.closing(_connection(endpoint)) as connection:
            connection.request("POST", _PATH + method, jsonio.dumps(body), headers)
            connection.sock.settimeout(max(_MIN_READ_TIMEOUT, deadline - time.monotonic()))
            with connection.getresponse() as response:
                return _read_body(response, deadline) if response.status == HTTPStatus.OK else None
    except (OSError, ValueError, http.client.HTTPException):
        return None


def _read_body(response: http.client.HTTPResponse, deadline: float) -> Json | None:
    data = bytearray()
    while time.monotonic() < deadline and len(data) < _MAX_RESPONSE_BYTES:
        chunk = response.read1(_CHUNK_BYTES)
        if not chunk:
            return jsonio.load_object(bytes(data))
        data += chunk
    return None


def _connection(endpoint: ServiceEndpoint) -> http.client.HTTPConnection:
    if endpoint.uses_tls:
        return http.client.HTTPSConnection(
            _HOST, endpoint.port, timeout=_CONNECT_TIMEOUT, context=_tls_context()
        )
    return http.client.HTTPConnection(_HOST, endpoint.port, timeout=_CONNECT_TIMEOUT)


@functools.cache
def _tls_context() -> ssl.SSLContext:
    # The certificate is self-signed. The peer is trusted because the server's process owns the port.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context
