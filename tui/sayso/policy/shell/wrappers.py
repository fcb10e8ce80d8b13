"""Programs that run other programs, and where interpreters take their code from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile, pairwise
from typing import NamedTuple

from sayso.core.shells import SHELLS
from sayso.policy.shell.model import Argv
from sayso.policy.shell.options import parse_arguments, program_name, subcommand_words

ASSIGNMENT = re.compile(r"(?P<name>[A-Za-z_]\w*)(?:\[[^\]]*\])?\+?=")


@dataclass(frozen=True)
class Launch:
    """A command, or a shell script, that a wrapper starts."""

    argv: Argv = ()
    script: str | None = None
    folder: str | None = None  # None if the wrapper stays in its own folder.
    sets_variables: bool = False


@dataclass(frozen=True)
class CodeSource:
    """Where an interpreter's program is. With neither field set, it comes from standard input."""

    inline: str | None = None
    file: str | None = None


class _Wrapper(NamedTuple):
    """How to find the command among a wrapper's arguments."""

    value_options: str = ""  # Options that take a value, other than those below.
    script_options: str = ""  # Options whose value is a script.
    folder_options: str = ""  # Options whose value is the working folder.
    query_options: str = ""  # Options with which nothing is run.
    own_operands: int = 0  # How many operands stand before the command.
    joins_operands: bool = False  # The operands are joined and given to a shell.


class _Interpreter(NamedTuple):
    code_options: str = ""  # Options whose value is code, or names it.
    value_options: str = ""  # Other options that take a value.


_ALL_OPERANDS = 99  # No operand is the command.
_WRAPPERS = {
    **dict.fromkeys(("builtin", "nohup", "setsid", "busybox", "unbuffer", "chronic", "noglob"), _Wrapper()),
    "caffeinate": _Wrapper("-t -w"),
    "chroot": _Wrapper(own_operands=1),
    "command": _Wrapper(query_options="-v -V"),
    "doas": _Wrapper("-u -C"),
    "env": _Wrapper("-u --unset -P", script_options="-S --split-string", folder_options="-C --chdir"),
    "eval": _Wrapper(joins_operands=True),
    "exec": _Wrapper("-a"),
    "flock": _Wrapper("-w -E --timeout", own_operands=1, script_options="-c --command"),
    "ionice": _Wrapper("-c -n"),
    "nice": _Wrapper("-n --adjustment"),
    "parallel": _Wrapper("-j --jobs -n -I", joins_operands=True),
    "pkexec": _Wrapper("--user"),
    "runuser": _Wrapper("-u -g", script_options="-c --command"),
    "stdbuf": _Wrapper("-i -o -e"),
    "strace": _Wrapper("-e -o -p -s"),
    "su": _Wrapper("-s -g", own_operands=_ALL_OPERANDS, script_options="-c --command"),
    "sudo": _Wrapper("-u -g -p -C -R -T -U -r -t --user --group --prompt", folder_options="-D --chdir"),
    "taskset": _Wrapper(own_operands=1),
    "time": _Wrapper("-f -o --format --output"),
    "timeout": _Wrapper("-k -s --kill-after --signal", own_operands=1),
    "watch": _Wrapper("-n --interval", joins_operands=True),
    "xargs": _Wrapper("-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs"),
}
# A runner starts one of a project's tools. People name them in rules as they name any program.
_RUNNERS = {
    **dict.fromkeys(("bunx", "uvx", "pnpx"), _Wrapper("--from --with")),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "pipx run", "bundle exec"), _Wrapper()),
    **dict.fromkeys(("pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx"), _Wrapper()),
    **dict.fromkeys(("npx", "npm exec"), _Wrapper("-p --package", script_options="-c --call")),
    "uv run": _Wrapper(
        "-p --python --with --extra --group --project --package", folder_options="--directory"
    ),
}
_INTERPRETERS = {
    "python": _Interpreter("-c -m", value_options="-W -X"),
    "node": _Interpreter("-e -p --eval --print", value_options="-r --require"),
    "bun": _Interpreter("-e --eval"),
    "deno": _Interpreter(),
    "ruby": _Interpreter("-e", value_options="-I -r"),
    "perl": _Interpreter("-e -E", value_options="-I -M"),
    "php": _Interpreter("-r", value_options="-d"),
    "lua": _Interpreter("-e", value_options="-l"),
    "pwsh": _Interpreter("-c -Command"),
    "osascript": _Interpreter("-e", value_options="-l"),
    "source": _Interpreter(),
    ".": _Interpreter(),
}
# Programs that search for files, with the options after which a command follows.
_EXEC_OPTIONS = {
    "find": ("-exec", "-execdir", "-ok", "-okdir"),
    "fd": ("-x", "-X", "--exec", "--exec-batch"),
}


def code_source(argv: Sequence[str]) -> CodeSource | None:
    """None if the program is not an interpreter."""
    name = _unversioned_name(argv[0])
    if name in SHELLS:
        # A shell takes `+x` wherever it takes `-x`.
        words = [f"-{word[1:]}" if word.startswith("+") else word for word in argv[1:]]
        arguments = parse_arguments(words, "-o -O --rcfile --init-file", stop_at_operand=True)
        if arguments.has("-c"):
            return CodeSource(inline=arguments.first_operand())
        if arguments.has("-s"):
            return CodeSource()
    elif name in _INTERPRETERS:
        code_options, value_options = _INTERPRETERS[name]
        arguments = parse_arguments(argv[1:], f"{code_options} {value_options}", stop_at_operand=True)
        if code := arguments.values(code_options):
            return CodeSource(inline=code[0])
    else:
        return None
    file = arguments.first_operand(default="-")
    if file in ("-", "/dev/stdin"):
        return CodeSource()
    return CodeSource(file=file)


def is_wrapper(word: str) -> bool:
    return program_name(word) in _WRAPPERS


def is_runner(argv: Sequence[str]) -> bool:
    return _find_runner(argv) is not None


def direct_launches(argv: Sequence[str]) -> list[Launch]:
    """What this command itself starts, as far as its words show."""
    name = program_name(argv[0])
    if name in _WRAPPERS:
        return _unwrap(_WRAPPERS[name], argv[1:])
    if found := _find_runner(argv):
        runner, words = found
        return _unwrap(runner, words)
    if name in SHELLS:
        code = code_source(argv)
        if code and code.inline is not None:
            return [Launch(script=code.inline)]
    if name == "trap":
        operands = parse_arguments(argv[1:], stop_at_operand=True).operands
        return [Launch(script=operands[0])] if operands else []
    if name in _EXEC_OPTIONS:
        return _exec_launches(argv, _EXEC_OPTIONS[name])
    runs_python_module = _unversioned_name(name) == "python" and len(argv) > 2 and argv[1] == "-m"
    if runs_python_module:
        return [Launch(tuple(argv[2:]))]
    return []


def _unversioned_name(word: str) -> str:
    """`python3.12` is `python`."""
    name = program_name(word)
    return name.rstrip("0123456789.") or name


def _find_runner(argv: Sequence[str]) -> tuple[_Wrapper, Sequence[str]] | None:
    """The runner that the command starts with, and the words after the runner's name."""
    name = program_name(argv[0])
    if name in _RUNNERS:
        return _RUNNERS[name], argv[1:]
    words = subcommand_words(argv)
    if not words:
        return None
    runner = _RUNNERS.get(f"{name} {words[0]}")
    if runner is None:
        return None
    return runner, words[1:]


def _unwrap(wrapper: _Wrapper, words: Sequence[str]) -> list[Launch]:
    value_options = f"{wrapper.value_options} {wrapper.script_options} {wrapper.folder_options}"
    arguments = parse_arguments(words, value_options, stop_at_operand=True)
    if arguments.has(wrapper.query_options):
        return []
    folders = arguments.values(wrapper.folder_options)
    folder = folders[0] if folders else None
    scripts = arguments.values(wrapper.script_options)
    rest = arguments.operands[wrapper.own_operands :]

    command_follows = bool(rest) and not rest[0].startswith("-")
    if wrapper.own_operands and not scripts and not command_follows:
        # As in `su root -c SCRIPT`, where the option follows an operand.
        scripts = parse_arguments(words, value_options).values(wrapper.script_options)
        rest = ()
    if scripts or (wrapper.joins_operands and rest):
        return [Launch(script=" ".join([*scripts[:1], *rest]), folder=folder)]

    command = tuple(dropwhile(_changes_environment, rest))
    if not command:
        return []
    return [Launch(command, folder=folder, sets_variables=len(command) < len(rest))]


def _changes_environment(word: str) -> bool:
    """True of `-` and `A=1` in `env - A=1 COMMAND`."""
    return word == "-" or ASSIGNMENT.match(word) is not None


def _exec_launches(argv: Sequence[str], exec_options: Sequence[str]) -> list[Launch]:
    """The commands that stand between one of `exec_options` and `;` or `{} +`."""
    commands: list[list[str]] = []
    in_command = False
    for previous, word in pairwise(argv):
        if not in_command:
            if word in exec_options:
                in_command = True
                commands.append([])
        elif word == ";" or (previous == "{}" and word == "+"):
            in_command = False
        else:
            commands[-1].append(word)
    return [Launch(tuple(words)) for words in commands if words]
