"""All that Sayso uses of Textual's insides. No other module may, and each use has a test of its own."""

import codecs
from collections.abc import Callable
from functools import partial
from queue import Queue

from rich.console import RenderableType
from textual.app import App
from textual.drivers import linux_driver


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


def _lenient_decoder(encoding: str) -> Callable[[], codecs.IncrementalDecoder]:
    return partial(codecs.getincrementaldecoder(encoding), errors="replace")


def tolerate_invalid_input() -> None:
    """Textual ends the app at a byte that is not UTF-8, such as an `é` typed in a Latin-1 terminal."""
    vars(linux_driver)["getincrementaldecoder"] = _lenient_decoder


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
