"""Waiting on conditions."""

import os
import time

_POLL_INTERVAL = 0.03
_MAX_SLOWDOWN = 10


def core_count():
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _runnable_threads():
    """How many threads want a core right now, besides this one."""
    try:
        with open("/proc/loadavg") as file:
            runnable, _total = file.read().split()[3].split("/")
    except OSError:
        return os.getloadavg()[0]
    return int(runnable) - 1


def _slowdown():
    """How many times longer work takes now than on an idle machine."""
    return min(max(_runnable_threads() / core_count(), 1), _MAX_SLOWDOWN)


def until(condition, timeout=15.0, describe=None):
    """Return the first true value of `condition()`; fail with `describe()` if none comes.

    `timeout` is in seconds of an idle machine. Time counts for less while threads queue for a core, so that
    a tight bound measures Sayso and not the tests that run beside it.
    """
    started = checked = time.monotonic()
    waited = 0.0
    while not (value := condition()):
        if waited > timeout:
            details = f":\n{describe()}" if describe else ""
            raise AssertionError(f"still false after {checked - started:.1f} s{details}")
        time.sleep(_POLL_INTERVAL)
        now = time.monotonic()
        waited += (now - checked) / _slowdown()
        checked = now
    return value
