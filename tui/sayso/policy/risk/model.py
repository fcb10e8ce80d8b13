"""The surroundings that a request is judged in, and the wording of what is found."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from sayso.core.risk_label import Risk
from sayso.policy.shell.words import shown

_MAX_NAME = 60


@dataclass(frozen=True)
class Place:
    cwd: str
    project: str
    home: str
    protected: tuple[str, ...]  # Files or folders that are an agent's or Sayso's own settings.
    protected_names: tuple[str, ...]  # Path parts that are such settings inside a project.
    resolve: Callable[[str], str]  # Follows the symlinks in an absolute path.


def brief(*words: str) -> str:
    """Words of a command, cut in the middle to fit a sentence, with nothing unprintable."""
    text = shown(" ".join(words))
    if len(text) > _MAX_NAME:
        text = f"{text[: _MAX_NAME // 2]}…{text[-_MAX_NAME // 2 + 1 :]}"
    return "".join(character if character.isprintable() else "?" for character in text)


def one_per_label(risks: Iterable[Risk]) -> tuple[Risk, ...]:
    first: dict[str, Risk] = {}
    for risk in risks:
        first.setdefault(risk.label, risk)
    return tuple(first.values())
