"""The surroundings that a request is judged in, and helpers for reporting what is found."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from sayso.core.risk_label import Risk
from sayso.policy.shell.model import unmarked

_MAX_EXCERPT_LENGTH = 60


@dataclass(frozen=True)
class Place:
    """Where a call is made, and which files there hold settings."""

    cwd: str
    project: str
    home: str
    protected: tuple[str, ...]  # Files or folders that are an agent's or Sayso's own settings.
    protected_names: tuple[str, ...]  # Path parts that are such settings inside a project.
    resolve: Callable[[str], str]  # Follows the symlinks in an absolute path.
    trees: tuple[str, ...] = ()  # The repository's other worktrees, which count as inside the project.
    exists: Callable[[str], bool] = lambda path: False
    own_secrets: tuple[str, ...] = ()  # Sayso's files with secrets, which a link may give any other name.


def excerpt(*words: str) -> str:
    """Words of a command, cut in the middle to fit a sentence, with nothing unprintable."""
    text = unmarked(" ".join(words))
    if len(text) > _MAX_EXCERPT_LENGTH:
        head_length = _MAX_EXCERPT_LENGTH // 2
        tail_length = _MAX_EXCERPT_LENGTH - head_length - len("…")
        text = f"{text[:head_length]}…{text[-tail_length:]}"
    return "".join(character if character.isprintable() else "?" for character in text)


def one_per_label(risks: Iterable[Risk]) -> tuple[Risk, ...]:
    """The first risk with each label."""
    first: dict[str, Risk] = {}
    for risk in risks:
        first.setdefault(risk.label, risk)
    return tuple(first.values())
