"""Changes that the user has to make, because their files are read-only."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sayso.fileedit import receipts, snippets
from sayso.fileedit.atomic import real_path
from sayso.fileedit.files import ReadOnlyError, SettingsError
from sayso.storage import paths
from sayso.storage.paths import tilde


class Paragraph(NamedTuple):
    """A sentence, and the text that it is about."""

    text: str
    snippet: str = ""


class ManualEditNeeded(SettingsError):
    """All else was done, and `instructions` say what is left."""

    def __init__(self, refusals: Sequence[ReadOnlyError], *, with_copies: bool = True) -> None:
        super().__init__(refusals[0].path, refusals[0].cause)
        self.instructions = [
            paragraph for refusal in refusals for paragraph in _instructions(refusal, with_copies)
        ]


@contextlib.contextmanager
def collecting(refusals: list[ReadOnlyError]) -> Iterator[None]:
    """A read-only file ends the block, and is added to the list."""
    try:
        yield
    except ReadOnlyError as refusal:
        refusals.append(refusal)


def _instructions(refusal: ReadOnlyError, with_copies: bool) -> Iterator[Paragraph]:
    path = refusal.path
    yield Paragraph(f"Sayso cannot write {tilde(path)}. {_cure(path)}")
    for step in snippets.steps(refusal.change):
        if with_copies and step.adds and (copy := _save_copy(path, step.snippet)):
            yield Paragraph(f"The text below is also in {tilde(copy)}.")
        yield Paragraph(step.instruction, step.snippet)


def _cure(path: Path) -> str:
    if path.is_symlink():
        return f"It is a link to {tilde(real_path(path))}, so change it where it is made, as in Home Manager."
    return "Change it by hand, or where it is made."


def _save_copy(path: Path, snippet: str) -> Path | None:
    """A screen wraps long lines, so that they cannot be copied from it."""
    try:
        return receipts.save_snippet(paths.state_dir(), path, snippet)
    except OSError:
        return None
