"""Whether this process is ending because of a hang-up or a shutdown, and not because the user quit it."""

import signal
import threading

# A view takes the signal, and its hub is in another thread.
received = threading.Event()
may_be_shutdown = threading.Event()


def note(signal_number: int) -> None:
    if signal_number == signal.SIGHUP:
        received.set()
    if signal_number in (signal.SIGHUP, signal.SIGTERM):
        may_be_shutdown.set()
