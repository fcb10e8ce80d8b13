"""HTTP for every service. URLs hold secrets, so no error of httpx's own is ever shown or chained."""

import contextlib
import logging
import ssl
from collections.abc import Iterator

import httpx

from sayso.phone.channel import ConnectionLost, PhoneError

TIMEOUT = 10.0

logging.getLogger("httpx").disabled = True  # it logs each URL


def new_client(proxy: str = "") -> httpx.AsyncClient:
    """With no `proxy`, the usual variables such as HTTPS_PROXY apply. Raises PhoneError."""
    try:
        # The system's certificates, so that a server with the user's own authority works.
        return httpx.AsyncClient(timeout=TIMEOUT, proxy=proxy or None, verify=ssl.create_default_context())
    except ImportError:
        raise PhoneError("a SOCKS proxy needs socksio. Run `pipx inject sayso socksio`") from None
    except (ValueError, httpx.InvalidURL):
        raise PhoneError("the proxy's address cannot be read. Write it as http://HOST:PORT") from None


@contextlib.contextmanager
def plain_errors(service: str) -> Iterator[None]:
    """Turn a failure to reach the service into a PhoneError."""
    try:
        yield
    except (httpx.TimeoutException, TimeoutError):
        raise PhoneError(f"{service} is too slow to answer. Check the network or the proxy") from None
    except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            raise PhoneError(
                f"{service}'s certificate is not trusted. Check its address, or set SSL_CERT_FILE"
            ) from None
        raise ConnectionLost(
            f"{service} cannot be reached. Check the network, the proxy or the server"
        ) from None
