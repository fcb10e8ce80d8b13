"""Whether this process is ending because its terminal has gone, and not because the user quit it."""

import signal
import threading

# A view takes the signal, and its hub is in another thread.
received = threading.Event()


def note(signal_number: int) -> None:
    if signal_number == signal.SIGHUP:
        received.set()
