"""Running the user's own ssh to the bridge on another machine, and explaining why that failed."""

import contextlib
import os
import re
import signal
from collections.abc import AsyncIterator

import anyio
from anyio.abc import ByteReceiveStream, Process
from anyio.streams.buffered import BufferedByteReceiveStream

from sayso.core.shells import FULLER_PATH
from sayso.core.text import one_line
from sayso.protocol import wire

# One line with no quote or bang inside, so that any login shell passes it on. It tries the note that Sayso
# leaves of where it is installed, then the usual folders, then the PATH of a login.
_BRIDGE = (
    f"sh -c '{FULLER_PATH}; "
    'note="${XDG_DATA_HOME:-$HOME/.local/share}/sayso/bridge"; [ -r "$note" ] && . "$note"; '
    "command -v sayso >/dev/null && exec sayso bridge; "
    'exec "${SHELL:-sh}" -lc "sayso bridge"\''
)
_OPTIONS = (
    "BatchMode=yes",
    "ConnectTimeout=10",
    "ServerAliveInterval=3",
    "ServerAliveCountMax=3",
    "ClearAllForwardings=yes",
    "RemoteCommand=none",
    # A shared connection is used if there is one, but the user's logins must never depend on ours.
    "ControlMaster=no",
)
_MAX_BANNER = 256 * 1024
_MAX_STDERR = 4096
_COMMAND_NOT_FOUND = 127


class Failure(Exception):
    """Why a host cannot be reached, for the user. `lasting` means that trying again soon would not help."""

    def __init__(self, cause: str, *, lasting: bool = False) -> None:
        super().__init__(cause)
        self.lasting = lasting


class SshProcess:
    """A running ssh, whose stdin and stdout reach the bridge."""

    def __init__(self, host: str, process: Process) -> None:
        assert process.stdin and process.stdout
        self.sending = process.stdin
        self.receiving = BufferedByteReceiveStream(process.stdout)
        self._host = host
        self._process = process
        self._stderr = b""

    async def keep_stderr(self, stderr: ByteReceiveStream) -> None:
        async for chunk in stderr:
            self._stderr = (self._stderr + chunk)[-_MAX_STDERR:]

    async def greet(self) -> Failure | None:
        """Read past whatever a start-up file prints."""
        with contextlib.suppress(anyio.IncompleteRead, anyio.DelimiterNotFound):
            left = _MAX_BANNER
            while left > 0:
                line = await self.receiving.receive_until(b"\n", left) + b"\n"
                if line == wire.BRIDGE:
                    return None
                if re.fullmatch(rb"sayso/\d+ bridge\n", line):
                    return other_version(self._host)
                left -= len(line)
        return await self.explain()

    async def explain(self) -> Failure:
        with anyio.move_on_after(1):
            await self._process.wait()
            await anyio.sleep(0.05)  # the last of its stderr may still be in the pipe
        stderr = self._stderr.decode(errors="replace")
        host = self._host
        if "Host key verification failed" in stderr:
            return Failure(f"its host key is new or has changed. Check it with `ssh {host}`.", lasting=True)
        if re.search(r"Permission denied \(|Too many authentication", stderr):
            advice = "Load a key with `ssh-add`, or log in first through a shared connection (ControlMaster)."
            return Failure(f"it wants a password or a key's passphrase. {advice}", lasting=True)
        if self._process.returncode == _COMMAND_NOT_FOUND:
            advice = "Install it there, and run `sayso hooks enable --all` once."
            return Failure(f"Sayso was not found. {advice}", lasting=True)
        if "No such command" in stderr:
            return other_version(host)
        last = stderr.strip().rpartition("\n")[2]
        return Failure(one_line(last.removeprefix("ssh: ")) or "the link has closed.")


def other_version(host: str) -> Failure:
    return Failure(f"its Sayso is another version. Install the same one here and on {host}.", lasting=True)


@contextlib.asynccontextmanager
async def connect(host: str) -> AsyncIterator[SshProcess]:
    """Raises OSError if there is no ssh."""
    command = ["ssh", "-T", *(f"-o{option}" for option in _OPTIONS), "--", host, _BRIDGE]
    # With no terminal of its own, not even a jump host can draw a prompt over the screen.
    process = await anyio.open_process(
        command, start_new_session=True, env={**os.environ, "SSH_ASKPASS_REQUIRE": "never"}
    )
    assert process.stderr
    try:
        async with anyio.create_task_group() as tasks:
            ssh = SshProcess(host, process)
            tasks.start_soon(ssh.keep_stderr, process.stderr)
            yield ssh
            tasks.cancel_scope.cancel()
    finally:
        if process.returncode is None:
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        with anyio.move_on_after(1, shield=True):
            await process.aclose()
