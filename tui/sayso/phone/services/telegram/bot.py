"""Calls to the Bot API."""

import json
from collections.abc import Mapping
from typing import TypeVar
from urllib.parse import quote

import anyio
import httpx

from sayso.phone.channel import PhoneError
from sayso.phone.services import http
from sayso.phone.services.telegram.replies import result_of

_T = TypeVar("_T")

_JSON = {"Content-Type": "application/json"}


class Bot:
    """Raises only PhoneError."""

    def __init__(self, token: str, api: str, proxy: str) -> None:
        self._token = token
        self._url = f"{api.rstrip('/')}/bot{quote(token, safe=':')}"
        self._client = http.new_client(proxy)

    async def call(
        self, method: str, shape: type[_T], parameters: Mapping[str, object], *, held_for: float = 0
    ) -> _T:
        """`held_for` is how long Telegram may rightly keep the reply back."""
        try:
            with http.plain_errors("Telegram"):
                response = await self._post(method, parameters, http.TIMEOUT + held_for)
        except PhoneError as error:
            error.__context__ = None  # httpx's error holds the URL
            raise
        return result_of(response.status_code, response.content, shape, token=self._token)

    async def _post(self, method: str, parameters: Mapping[str, object], timeout: float) -> httpx.Response:
        body = json.dumps(parameters)  # httpx's `json=` fails on half a surrogate pair
        # httpx's own timeout starts again with each byte.
        with anyio.move_on_after(timeout):
            try:
                return await self._client.post(
                    f"{self._url}/{method}", content=body, headers=_JSON, timeout=None
                )
            except (ExceptionGroup, UnicodeError):  # from a port over 65535, or a malformed host name
                raise httpx.InvalidURL(method) from None
        raise httpx.TimeoutException(method)

    async def aclose(self) -> None:
        await self._client.aclose()
