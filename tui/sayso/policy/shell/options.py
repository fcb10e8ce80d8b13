"""A program's arguments, sorted into options and operands the way getopt would."""

from collections.abc import Sequence
from dataclasses import dataclass

_MAX_CLUSTER = 13  # A longer run of letters is a value, and would only cost time.


@dataclass(frozen=True)
class Arguments:
    options: tuple[tuple[str, str], ...]  # (name with its dashes, value or "")
    operands: tuple[str, ...]

    def has(self, names: str) -> bool:
        return bool(self.values(names))

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [value for name, value in self.options if name in wanted]


def program(word: str) -> str:
    """`/bin/RM` is `rm`: macOS finds programs in any letter case."""
    return word.rpartition("/")[2].lower()


def split(words: Sequence[str], valued: str = "", *, stop: bool = False) -> Arguments:
    """`valued` lists the options that take a value. With `stop`, the first operand ends the options."""
    takes_value = valued.split()
    options: list[tuple[str, str]] = []
    operands: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            operands += rest
        elif word in takes_value:
            options.append((word, next(rest, "")))
        elif word.startswith("--"):
            name, _, value = word.partition("=")
            options.append((name, value))
        elif word.startswith("-") and word != "-":
            for after, letter in enumerate(word[1:_MAX_CLUSTER], start=2):
                if f"-{letter}" in takes_value:
                    options.append((f"-{letter}", word[after:] or next(rest, "")))
                    break
                options.append((f"-{letter}", ""))
        else:
            operands.append(word)
            if stop:
                operands += rest
    return Arguments(tuple(options), tuple(operands))


# Options with a value that may stand between a program and its subcommand.
_GLOBAL_OPTIONS = {
    "git": "-C -c --git-dir --work-tree --namespace --config-env",
    "npm": "-w --workspace --prefix --registry",
    "pnpm": "-C -F --dir --filter",
    "yarn": "--cwd",
    "docker": "-H -c --host --context --config",
    "kubectl": "-n --namespace --context --kubeconfig",
    "helm": "-n --namespace --kube-context",
    "gh": "-R --repo",
    "uv": "--directory --project",
    "sayso": "--wait --ssh",
}


def subcommand(argv: Sequence[str]) -> tuple[str, ...]:
    """The words from the subcommand on: `git -C shop push -f` gives `push -f`."""
    return split(argv[1:], _GLOBAL_OPTIONS.get(program(argv[0]), ""), stop=True).operands
