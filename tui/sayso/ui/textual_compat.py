"""All that Sayso uses of Textual's insides. No other module may, and each use has a test of its own."""

import codecs
import os
import signal
from collections.abc import Callable
from encodings import utf_8
from functools import partial
from queue import Queue
from typing import TYPE_CHECKING

from rich.console import RenderableType
from textual import events
from textual.app import App
from textual.drivers import linux_driver
from textual.screen import Screen

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

TERMINAL_OUTPUT = 2  # Textual draws on stderr


def write_to_terminal(app: App[None], sequence: str) -> None:
    """Textual swallows prints, and has no public way to send an escape sequence."""
    if app._driver is not None and not app.is_headless:
        app._driver.write(sequence)


def _output_queue(app: App[None]) -> Queue[str | None] | None:
    driver = app._driver
    if isinstance(driver, linux_driver.LinuxDriver) and driver._writer_thread is not None:
        return driver._writer_thread._queue
    return None


def never_block_on_output(app: App[None]) -> None:
    """Textual blocks the event loop, and with it the hub, once 30 writes wait for the terminal."""
    queue = _output_queue(app)
    if queue is not None:
        queue.maxsize = 0


def queued_writes(app: App[None]) -> int:
    """How many writes wait for the terminal. Nothing public shows that it has stopped reading."""
    queue = _output_queue(app)
    return 0 if queue is None else queue.qsize()


def is_drawn(screen: Screen[None]) -> bool:
    """Whether every change to the screen has been written.

    `call_after_refresh` can run before the frame: while a widget has yet to report its change, and while
    drawing is paused.
    """
    if screen.app._batch_count:
        return False
    if screen._dirty_widgets or screen._repaint_required or screen._layout_required:
        screen.check_idle()  # after a pause in drawing, nothing else would start the frame
        return False
    return not any(node.message_queue_size for node in screen.walk_children(with_self=True))


class _InputDecoder(utf_8.IncrementalDecoder):
    def decode(self, input: "ReadableBuffer", final: bool = False) -> str:
        if not input:
            raise EOFError  # Textual would read again at once, for ever
        return super().decode(input, final)


def _lenient_decoder(encoding: str) -> Callable[[], codecs.IncrementalDecoder]:
    return partial(_InputDecoder, errors="replace")


def tolerate_invalid_input() -> None:
    """Textual ends the app at a byte that is not UTF-8, such as an `é` typed in a Latin-1 terminal."""
    vars(linux_driver)["getincrementaldecoder"] = _lenient_decoder


async def _raise_hang_up() -> None:
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGHUP])
    signal.raise_signal(signal.SIGHUP)


class HangUpDriver(linux_driver.LinuxDriver):
    """Raises SIGHUP when the terminal closes. `tolerate_invalid_input` finds the end of input.

    The kernel signals only the leader of the terminal's session, and not every leader passes that on.
    """

    def run_input_thread(self) -> None:
        try:
            super().run_input_thread()
        except (EOFError, OSError):
            # What Textual writes on the way out would fail.
            with open(os.devnull, "w") as nowhere:
                os.dup2(nowhere.fileno(), TERMINAL_OUTPUT)
            # As a message, since this thread starts before the signal has its handler.
            self.send_message(events.Callback(_raise_hang_up))


class Crash(Exception):
    """An exception that ended the app, with the report that Textual prints in its place."""

    def __init__(self, error: Exception, report: RenderableType) -> None:
        super().__init__()
        self.__cause__ = error
        self._report = report

    def __rich__(self) -> RenderableType:
        return self._report


class CrashReportingApp(App[None]):
    """An app that words its own crash report. Textual's prints local variables, and has no public hook."""

    def report_crash(self, error: Exception) -> RenderableType:
        raise NotImplementedError

    def _handle_exception(self, error: Exception) -> None:
        super()._handle_exception(Crash(error, self.report_crash(error)))
