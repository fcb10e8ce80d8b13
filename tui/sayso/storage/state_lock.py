"""A lock for the state files that more than one process changes."""

import contextlib
import fcntl
import os
from collections.abc import Iterator

from sayso.storage import paths


@contextlib.contextmanager
def locked() -> Iterator[None]:
    """The folder is locked, because each write replaces its file. Raises OSError."""
    paths.state_dir().mkdir(parents=True, exist_ok=True, mode=0o700)
    descriptor = os.open(paths.state_dir(), os.O_RDONLY)
    try:
        with contextlib.suppress(OSError):  # NFS cannot lock a folder
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
