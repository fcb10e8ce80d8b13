"""Programs that run other programs, and where interpreters take their code from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from sayso.policy.shell.options import program, split, subcommand

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(?:\[[^\]]*\])?\+?=")
SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "csh", "tcsh"})


@dataclass(frozen=True)
class Launch:
    """A command, or a shell script, that a wrapper starts."""

    argv: tuple[str, ...] = ()
    script: str | None = None
    folder: str | None = None
    assigns: bool = False


@dataclass(frozen=True)
class _Wrapper:
    valued: str = ""  # Options that take a value.
    skip: int = 0  # Operands before the command.
    script: str = ""  # Options whose value is a script.
    folder: str = ""  # Options whose value is the working folder.
    query: str = ""  # Options with which nothing is run.
    joins: bool = False  # The operands are joined and given to a shell.


_WRAPPERS = {
    **dict.fromkeys(("builtin", "nohup", "setsid", "busybox", "unbuffer", "chronic", "noglob"), _Wrapper()),
    "caffeinate": _Wrapper("-t -w"),
    "chroot": _Wrapper(skip=1),
    "command": _Wrapper(query="-v -V"),
    "doas": _Wrapper("-u -C"),
    "env": _Wrapper("-u --unset -P", script="-S --split-string", folder="-C --chdir"),
    "eval": _Wrapper(joins=True),
    "exec": _Wrapper("-a"),
    "flock": _Wrapper("-w -E --timeout", skip=1, script="-c --command"),
    "ionice": _Wrapper("-c -n"),
    "nice": _Wrapper("-n --adjustment"),
    "parallel": _Wrapper("-j --jobs -n -I", joins=True),
    "pkexec": _Wrapper("--user"),
    "runuser": _Wrapper("-u -g", script="-c --command"),
    "stdbuf": _Wrapper("-i -o -e"),
    "strace": _Wrapper("-e -o -p -s"),
    "su": _Wrapper("-s -g", skip=99, script="-c --command"),
    "sudo": _Wrapper("-u -g -p -C -R -T -U -r -t --user --group --prompt", folder="-D --chdir"),
    "taskset": _Wrapper(skip=1),
    "time": _Wrapper("-f -o --format --output"),
    "timeout": _Wrapper("-k -s --kill-after --signal", skip=1),
    "watch": _Wrapper("-n --interval", joins=True),
    "xargs": _Wrapper("-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs"),
}
# These run a project's tool. People name them in rules as they name any program.
RUNNERS = {
    **dict.fromkeys(("bunx", "uvx", "pnpx"), _Wrapper("--from --with")),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "pipx run", "bundle exec"), _Wrapper()),
    **dict.fromkeys(("pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx"), _Wrapper()),
    **dict.fromkeys(("npx", "npm exec"), _Wrapper("-p --package", script="-c --call")),
    "uv run": _Wrapper("-p --python --with --extra --group --project --package", folder="--directory"),
}
# Interpreter: (options whose value is code or names it, other options that take a value).
_INTERPRETERS = {
    "python": ("-c -m", "-W -X"),
    "node": ("-e -p --eval --print", "-r --require"),
    "bun": ("-e --eval", ""),
    "deno": ("", ""),
    "ruby": ("-e", "-I -r"),
    "perl": ("-e -E", "-I -M"),
    "php": ("-r", "-d"),
    "lua": ("-e", "-l"),
    "pwsh": ("-c -Command", ""),
    "osascript": ("-e", "-l"),
    "source": ("", ""),
    ".": ("", ""),
}
_FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")


@dataclass(frozen=True)
class Code:
    """Where an interpreter's program is. With neither field set, it comes from standard input."""

    inline: str | None = None
    file: str | None = None


def code_of(argv: Sequence[str]) -> Code | None:
    """None if the program is no interpreter."""
    name = _family(argv[0])
    if name in SHELLS:
        words = [f"-{word[1:]}" if word.startswith("+") else word for word in argv[1:]]
        arguments = split(words, "-o -O --rcfile --init-file", stop=True)
        if arguments.has("-c"):
            return Code(inline=arguments.operands[0] if arguments.operands else "")
        if arguments.has("-s"):
            return Code()
    elif name in _INTERPRETERS:
        inline, valued = _INTERPRETERS[name]
        arguments = split(argv[1:], f"{inline} {valued}", stop=True)
        if given := arguments.values(inline):
            return Code(inline=given[0])
    else:
        return None
    file = arguments.operands[0] if arguments.operands else "-"
    return Code() if file in ("-", "/dev/stdin") else Code(file=file)


def is_wrapper(word: str) -> bool:
    return program(word) in _WRAPPERS


def is_runner(argv: Sequence[str]) -> bool:
    return _runner(argv) is not None


def launches(argv: Sequence[str]) -> list[Launch]:
    """What this command starts directly, as far as its words tell."""
    name = program(argv[0])
    if name in _WRAPPERS:
        return _wrapped(_WRAPPERS[name], argv[1:])
    if runner := _runner(argv):
        return _wrapped(*runner)
    if name in SHELLS and (code := code_of(argv)) and code.inline is not None:
        return [Launch(script=code.inline)]
    if name == "trap":
        return [Launch(script=script) for script in split(argv[1:], stop=True).operands[:1]]
    if name == "find":
        return _until_terminator(argv, _FIND_ACTIONS)
    if name == "fd":
        return _until_terminator(argv, ("-x", "-X", "--exec", "--exec-batch"))
    if _family(name) == "python" and tuple(argv[1:2]) == ("-m",) and argv[2:]:
        return [Launch(tuple(argv[2:]))]
    return []


def _family(word: str) -> str:
    name = program(word)
    return name.rstrip("0123456789.") or name


def _runner(argv: Sequence[str]) -> tuple[_Wrapper, Sequence[str]] | None:
    name = program(argv[0])
    if name in RUNNERS:
        return RUNNERS[name], argv[1:]
    words = subcommand(argv)
    runner = RUNNERS.get(f"{name} {words[0]}") if words else None
    return (runner, words[1:]) if runner else None


def _wrapped(wrapper: _Wrapper, words: Sequence[str]) -> list[Launch]:
    valued = f"{wrapper.valued} {wrapper.script} {wrapper.folder}"
    arguments = split(words, valued, stop=True)
    if arguments.has(wrapper.query):
        return []
    rest = arguments.operands[wrapper.skip :]
    scripts = arguments.values(wrapper.script)
    if wrapper.skip and not scripts and (not rest or rest[0].startswith("-")):
        # As in `su root -c SCRIPT`, where the option follows an operand.
        scripts, rest = split(words, valued).values(wrapper.script), ()
    start = 0
    while start < len(rest) and (rest[start] == "-" or ASSIGNMENT.match(rest[start])):
        start += 1
    folder = next(iter(arguments.values(wrapper.folder)), None)
    if scripts or (wrapper.joins and rest):
        return [Launch(script=" ".join([*scripts[:1], *rest]), folder=folder)]
    return [Launch(rest[start:], folder=folder, assigns=start > 0)] if rest[start:] else []


def _until_terminator(argv: Sequence[str], actions: Sequence[str]) -> list[Launch]:
    found: list[list[str]] = []
    inside = False
    for before, word in pairwise(argv):
        if inside and (word == ";" or (word == "+" and before == "{}")):
            inside = False
        elif inside:
            found[-1].append(word)
        elif word in actions:
            inside = True
            found.append([])
    return [Launch(tuple(words)) for words in found if words]
