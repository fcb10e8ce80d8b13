"""Feishu's HTTP calls, as one app."""

import time
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime

import anyio
import httpx

from sayso.core import jsonio
from sayso.core.jsonio import Json, number, table, text
from sayso.phone.channel import PhoneError
from sayso.phone.services.feishu import errors
from sayso.phone.services.http import new_client

_TENANT_TOKEN_PATH = "/open-apis/auth/v3/tenant_access_token/internal"
_ENDPOINT_PATH = "/callback/ws/endpoint"
_RENEW_EARLY_BY = 600.0


@dataclass(frozen=True, slots=True)
class Endpoint:
    """Where one connection may be made."""

    url: str = field(repr=False)
    config: Json
    clock_offset: float  # how far Feishu's clock is ahead of ours


class FeishuApi:
    """Everything here raises only PhoneError."""

    def __init__(self, app_id: str, app_secret: str, address: str, proxy: str) -> None:
        self._app_id = app_id
        self._app_secret = app_secret
        self._address = address.rstrip("/")
        self._client = new_client(proxy)
        self._tenant_token = ""
        self._renew_at = 0.0  # by the wall clock, which goes on while a laptop sleeps
        self._renewing = anyio.Lock()

    async def call(self, method: str, path: str, body: bytes) -> Json:
        """Returns the reply's data."""
        response = await self._request(method, path, body, await self._fresh_tenant_token())
        if _code(response) in errors.STALE_TENANT_TOKEN_CODES:
            self._renew_at = 0.0
            response = await self._request(method, path, body, await self._fresh_tenant_token())
        return table(_accepted(response), "data")

    async def endpoint(self) -> Endpoint:
        credentials = jsonio.dumps({"AppID": self._app_id, "AppSecret": self._app_secret})
        response = await self._request("POST", _ENDPOINT_PATH, credentials)
        if _code(response):
            # This call can blame a wrong secret on an internal error. The tenant token's call says so.
            await self._renew_tenant_token()
        data = table(_accepted(response), "data")
        url = text(data, "URL")
        is_secure_enough = url.startswith("wss://") or self._address.startswith("http://")
        if not url or not is_secure_enough:
            raise PhoneError(errors.NOT_FEISHU)
        return Endpoint(url, table(data, "ClientConfig"), _clock_offset(response))

    async def aclose(self) -> None:
        await self._client.aclose()

    async def _fresh_tenant_token(self) -> str:
        async with self._renewing:
            if time.time() >= self._renew_at:
                await self._renew_tenant_token()
            return self._tenant_token

    async def _renew_tenant_token(self) -> None:
        credentials = jsonio.dumps({"app_id": self._app_id, "app_secret": self._app_secret})
        reply = _accepted(await self._request("POST", _TENANT_TOKEN_PATH, credentials))
        tenant_token = text(reply, "tenant_access_token")
        if not tenant_token:
            raise PhoneError(errors.NOT_FEISHU)
        self._tenant_token = tenant_token
        self._renew_at = time.time() + number(reply, "expire") - _RENEW_EARLY_BY

    async def _request(self, method: str, path: str, body: bytes, tenant_token: str = "") -> httpx.Response:
        headers = {"Content-Type": "application/json; charset=utf-8"}
        if tenant_token:
            headers["Authorization"] = f"Bearer {tenant_token}"
        with errors.reaching_feishu():
            return await self._client.request(method, self._address + path, content=body, headers=headers)


def _code(response: httpx.Response) -> int:
    return int(number(jsonio.load_object(response.content) or {}, "code"))


def _accepted(response: httpx.Response) -> Json:
    """The reply, unless it is a refusal. Those come inside a 200 too."""
    reply = jsonio.load_object(response.content) or {}
    if response.is_success and reply.get("code") == 0:
        return reply
    raise errors.refusal(_code(response), response.status_code, _retry_after(response))


def _retry_after(response: httpx.Response) -> float:
    for name in ("x-ogw-ratelimit-reset", "retry-after"):
        seconds = response.headers.get(name, "")
        if seconds.isdecimal():
            return float(seconds)
    return 0.0


def _clock_offset(response: httpx.Response) -> float:
    """The least by which the clocks differ, given that a date has only whole seconds."""
    try:
        their_second = parsedate_to_datetime(response.headers.get("date", "")).timestamp()
    except (ValueError, OverflowError):
        return 0.0
    now = time.time()
    asked_at = now - response.elapsed.total_seconds()
    if now < their_second:
        return their_second - now
    if asked_at > their_second + 1:
        return their_second + 1 - asked_at
    return 0.0
