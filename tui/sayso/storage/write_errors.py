"""The hub goes on when one of its own files cannot be written."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

from sayso.storage import paths


@contextlib.contextmanager
def reporting_write_errors(path: Callable[[], Path], notify: Callable[[str], None]) -> Iterator[None]:
    """`path` is a function, since working it out would cost more than most writes."""
    try:
        yield
    except OSError as error:
        notify(f"Cannot write {paths.tilde(path())}: {error.strerror}")
