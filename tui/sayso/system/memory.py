"""Giving the memory of large payloads back to the system."""

import contextlib
import functools
import sys

LARGE = 1024 * 1024
_M_MMAP_THRESHOLD = -3  # see mallopt(3)


@functools.cache
def return_large_blocks() -> None:
    """From now on. Left to itself, glibc keeps large blocks for later once it has seen one freed."""
    if sys.platform != "linux":
        return
    # A Python may lack ctypes, and a C library mallopt.
    with contextlib.suppress(ImportError, AttributeError, OSError):
        import ctypes  # late, since most hubs never see a large payload

        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, LARGE)
