"""Running the programs that alerts go through. None may hang Sayso, or draw on its screen."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Sequence

import anyio
from anyio.abc import Process


class Undelivered(Exception):
    """An alert was not sent. The message is for the user, and has neither a secret nor an agent's content."""


async def run(
    argv: Sequence[str], *, name: str, timeout: float, stdin: bytes = b"", capture_output: bool = False
) -> str:
    """Returns the output, if it is captured. Raises Undelivered, which calls the program `name`."""
    try:
        process = await anyio.open_process(
            argv,
            stdout=subprocess.PIPE if capture_output else subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    except FileNotFoundError:
        raise Undelivered(f"{name} is not installed") from None
    except OSError as error:
        raise Undelivered(f"{name} cannot be run: {error.strerror}") from None
    except ValueError:
        raise Undelivered(f"{name} cannot be run: bad argument") from None
    async with process:
        try:
            with anyio.fail_after(timeout):
                output = await _communicate(process, stdin)
                status = await process.wait()
        except TimeoutError:
            raise Undelivered(f"{name} took more than {timeout:g} s") from None
        finally:
            if process.returncode is None:
                with contextlib.suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
    if status:
        raise Undelivered(f"{name} ended with status {status}")
    return output.decode(errors="replace")


async def _communicate(process: Process, stdin: bytes) -> bytes:
    assert process.stdin
    # A program need not read its input.
    with contextlib.suppress(anyio.BrokenResourceError, ConnectionError):
        await process.stdin.send(stdin)
        await process.stdin.aclose()
    if process.stdout is None:
        return b""
    return b"".join([chunk async for chunk in process.stdout])
