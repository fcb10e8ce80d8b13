"""Running git with a deadline and a bound on its output. It blocks, so call it in a thread."""

import atexit
import contextlib
import os
import select
import selectors
import shutil
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sayso.core.text import one_line
from sayso.protocol.wire import UserError

MAX_OUTPUT = 8 * 1024 * 1024
_MAX_ERROR_OUTPUT = 8 * 1024
_CHUNK = 64 * 1024

_running: set[subprocess.Popen[bytes]] = set()


class GitError(UserError):
    """git could not be run, or it failed."""


class TooSlow(GitError):
    """The deadline has passed."""

    def __init__(self) -> None:
        super().__init__("git took too long")


class Output(NamedTuple):
    """What git printed."""

    data: bytes
    is_cut: bool  # there was more than the limit

    @property
    def line(self) -> str:
        return os.fsdecode(self.data).removesuffix("\n")

    @property
    def fields(self) -> list[str]:
        """The output of `-z`, without a last field that was cut."""
        return os.fsdecode(self.data).split("\0")[:-1]


def run(
    words: Sequence[str],
    *,
    cwd: str,
    variables: Mapping[str, str],
    deadline: float,
    stdin: bytes = b"",
    limit: int = MAX_OUTPUT,
    ok: Sequence[int] = (0,),
) -> Output:
    """git inherits no variable but PATH. `deadline` is on the monotonic clock. Raises GitError."""
    check_deadline(deadline)
    process = _start(words, cwd, variables)
    _running.add(process)
    with process:
        try:
            data, errors = _exchange(process, stdin, limit, deadline)
            if len(data) > limit:
                return Output(data[:limit], is_cut=True)
            status = process.wait(max(0.0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            raise TooSlow from None
        finally:
            _kill(process)
            _running.discard(process)
    if status not in ok:
        raise GitError(f"git failed: {_cause(errors) or f'exit status {status}'}")
    return Output(data, is_cut=False)


def check_deadline(deadline: float) -> None:
    if time.monotonic() >= deadline:
        raise TooSlow


def _start(words: Sequence[str], cwd: str, variables: Mapping[str, str]) -> subprocess.Popen[bytes]:
    # A relative folder in PATH would find a `git` in the agent's own tree.
    search_path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
    program = shutil.which("git", path=search_path)
    if program is None:
        raise GitError("git is not installed, or is not on Sayso's PATH")
    try:
        return subprocess.Popen(
            [program, "--no-pager", *words],
            cwd=cwd,
            env={"PATH": search_path, "LC_ALL": "C", **variables},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )
    except OSError as error:
        raise GitError(f"git could not be started: {error.strerror}") from None


def _exchange(
    process: subprocess.Popen[bytes], stdin: bytes, limit: int, deadline: float
) -> tuple[bytes, bytes]:
    """Like `communicate`, but it stops once the output is over the limit."""
    assert process.stdin and process.stdout and process.stderr
    data = bytearray()
    errors = bytearray()
    unsent = memoryview(stdin)
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdin, selectors.EVENT_WRITE)
        selector.register(process.stdout, selectors.EVENT_READ, data)
        selector.register(process.stderr, selectors.EVENT_READ, errors)
        while selector.get_map() and len(data) <= limit:
            check_deadline(deadline)
            for key, _ in selector.select(deadline - time.monotonic()):
                if key.fileobj is process.stdin:
                    unsent = _send_some(key.fd, unsent)
                    if not unsent:
                        selector.unregister(process.stdin)
                        process.stdin.close()
                elif chunk := os.read(key.fd, _CHUNK):
                    key.data.extend(chunk)
                else:
                    selector.unregister(key.fileobj)
            del errors[:-_MAX_ERROR_OUTPUT]
    return bytes(data), bytes(errors)


def _send_some(pipe: int, unsent: memoryview) -> memoryview:
    """Returns what is left to send."""
    try:
        return unsent[os.write(pipe, unsent[: select.PIPE_BUF]) :]
    except BrokenPipeError:
        return memoryview(b"")


def _cause(errors: bytes) -> str:
    lines = errors.decode(errors="replace").strip().splitlines()
    for line in lines:
        if line.startswith(("fatal: ", "error: ")):
            return one_line(line.partition(": ")[2])
    return one_line(lines[-1]) if lines else ""


def _kill(process: subprocess.Popen[bytes]) -> None:
    # Once it has been waited for, its id may be another's.
    if process.returncode is None:
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)


@atexit.register
def _kill_all() -> None:
    """A git that hangs on a FIFO would outlive the thread that watches its deadline."""
    for process in _running.copy():
        _kill(process)
