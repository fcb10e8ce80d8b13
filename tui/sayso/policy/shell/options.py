"""Sort a program's arguments into options and operands, as getopt would.

Throughout `policy`, a set of options is written as one string with spaces: "-f --force".
"""

from collections.abc import Sequence
from dataclasses import dataclass

from sayso.policy.paths import folded

# Of a cluster such as `-xzf`, only this many letters are read. A longer one is a value, and would cost time.
_MAX_CLUSTER_LETTERS = 12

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


@dataclass(frozen=True)
class ParsedArguments:
    """A command's options and operands, each in the order given."""

    options: tuple[tuple[str, str], ...]  # (name with its dashes, value or "")
    operands: tuple[str, ...]

    def has(self, names: str) -> bool:
        """Whether any of these options is given."""
        return bool(self.values(names))

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [value for name, value in self.options if name in wanted]

    def first_operand(self, default: str = "") -> str:
        return self.operands[0] if self.operands else default


def program_name(word: str) -> str:
    """`/bin/RM` is `rm`: macOS finds programs in any letter case."""
    return folded(word.rpartition("/")[2])


def parse_arguments(
    words: Sequence[str], value_options: str = "", *, stop_at_operand: bool = False
) -> ParsedArguments:
    """`value_options` take a value. With `stop_at_operand`, all from the first operand on are operands."""
    takes_value = value_options.split()
    options: list[tuple[str, str]] = []
    operands: list[str] = []
    remaining = iter(words)
    for word in remaining:
        if word == "--":
            operands.extend(remaining)
        elif word in takes_value:
            options.append((word, next(remaining, "")))
        elif word.startswith("--"):
            name, _, value = word.partition("=")
            options.append((name, value))
        elif word.startswith("-") and word != "-":
            letters = word[1:]
            for index, letter in enumerate(letters[:_MAX_CLUSTER_LETTERS]):
                name = f"-{letter}"
                if name in takes_value:
                    attached_value = letters[index + 1 :]
                    options.append((name, attached_value or next(remaining, "")))
                    break
                options.append((name, ""))
        else:
            operands.append(word)
            if stop_at_operand:
                operands.extend(remaining)
    return ParsedArguments(tuple(options), tuple(operands))


def subcommand_words(argv: Sequence[str]) -> tuple[str, ...]:
    """The words from the subcommand on: `git -C shop push -f` gives `push -f`."""
    global_options = _GLOBAL_OPTIONS.get(program_name(argv[0]), "")
    return parse_arguments(argv[1:], global_options, stop_at_operand=True).operands
