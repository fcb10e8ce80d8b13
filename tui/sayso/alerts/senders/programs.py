"""Running the programs that alerts go through. None may hang Sayso, or draw on its screen."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Sequence

import anyio


class Undelivered(Exception):
    """The message is for the user, and holds neither a secret nor an agent's content."""


async def run(
    name: str, argv: Sequence[str], patience: float, stdin: bytes = b"", *, read: bool = False
) -> str:
    """Returns the output, if it is to be read. Raises Undelivered."""
    try:
        process = await anyio.open_process(
            argv,
            stdout=subprocess.PIPE if read else subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    except FileNotFoundError:
        raise Undelivered(f"{name} is not installed") from None
    except (OSError, ValueError) as error:
        raise Undelivered(f"{name} cannot be run: {getattr(error, 'strerror', 'bad argument')}") from None
    output = b""
    async with process:
        try:
            with anyio.fail_after(patience):
                assert process.stdin
                with contextlib.suppress(anyio.BrokenResourceError, ConnectionError):
                    await process.stdin.send(stdin)
                    await process.stdin.aclose()
                if process.stdout:
                    output = b"".join([chunk async for chunk in process.stdout])
                status = await process.wait()
        except TimeoutError:
            raise Undelivered(f"{name} took more than {patience:g} s") from None
        finally:
            if process.returncode is None:
                with contextlib.suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
    if status:
        raise Undelivered(f"{name} ended with status {status}")
    return output.decode(errors="replace")
