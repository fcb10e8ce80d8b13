"""Which of a command's words name files that it reads or changes."""

import re
from collections.abc import Iterator
from itertools import takewhile

from sayso.policy.shell import Command
from sayso.policy.shell.options import program, split, subcommand
from sayso.policy.shell.wrappers import launches

# Programs that change every operand, each with its options that take a value.
_CHANGES_ALL = {
    **dict.fromkeys(("rm", "rmdir", "unlink", "rimraf", "trash", "tee", "sponge", "sudoedit"), ""),
    **dict.fromkeys(("vi", "vim", "nvim", "nano", "ed", "ex"), "-c"),
    "mkdir": "-m --mode",
    "mv": "-S",
    "shred": "-n -s",
    "touch": "-d -r -t --date --reference",
    "truncate": "-s -r --size --reference",
}
_CHANGES_LAST = {
    "cp": "-t --target-directory",
    "install": "-t --target-directory -m -o -g",
    "ln": "-t --target-directory",
    "rsync": "-e --exclude --include --filter --exclude-from",
    "scp": "-i -P -o -F",
}
_OUTPUT_OPTIONS = {
    "curl": "-o --output --output-dir",
    "wget": "-O -P --output-document --directory-prefix",
    "unzip": "-d",
    "sort": "-o --output",
    "time": "-o --output",
    **dict.fromkeys(("cc", "gcc", "clang", "g++", "go", "rustc"), "-o"),
}
# These take names, not contents.
_NEVER_READS = re.compile(
    r"echo|printf|ls|stat|test|\[|cd|pushd|mkdir|find|fd|which|basename|dirname|realpath|readlink|du|wc"
    r"|file|tree|for|case|export|local|declare|ssh|gh|venv|virtualenv"
    r"|git (status|check-ignore|ls-files|rm|commit|branch|switch|tag)"
)
# Their first operand is a pattern or a program, unless an option gave that.
_PATTERN_FIRST = re.compile(r"[ef]?grep|rg|ag|ack|sed|[gm]?awk|jq|yq|git grep")
_NOT_FILES = "--exclude --exclude-dir --include --ignore --grep --message"
_PATTERN_OPTIONS = "-e -f --regexp --expression --file"


def changed(command: Command) -> Iterator[str]:
    yield from command.writes
    name, words = command.name, command.argv[1:]
    if name in _CHANGES_ALL:
        yield from split(words, _CHANGES_ALL[name]).operands
    if name in _CHANGES_LAST or name == "mv":
        yield from _destinations(name, words)
    elif name in _OUTPUT_OPTIONS:
        yield from split(words, _OUTPUT_OPTIONS[name], stop=name == "time").values(_OUTPUT_OPTIONS[name])
    elif name in ("chmod", "chown", "chgrp"):
        operands = split(words).operands
        yield from operands[1:] or operands  # `chmod -x FILE` has no mode among its operands.
    elif name in ("sed", "gsed", "perl", "yq"):
        arguments = split(words, f"{_PATTERN_OPTIONS} -M -I" if name == "perl" else _PATTERN_OPTIONS)
        if arguments.has("-i --in-place --inplace"):
            operands = tuple(filter(None, arguments.operands))  # BSD sed takes `-i ''`.
            yield from operands if arguments.has(_PATTERN_OPTIONS) else operands[1:]
    elif name == "dd":
        yield from (word[3:] for word in words if word.startswith("of="))
    elif name == "tar" and words:
        arguments = split(["-" + words[0] if words[0].isalpha() else words[0], *words[1:]], "-C -f --file")
        if arguments.has("-x --extract"):
            yield from arguments.values("-C --directory") or ["."]
        elif arguments.has("-c -r --create"):
            yield from arguments.values("-f --file")
    elif name == "find" and ("-delete" in words or _starts_a_change(command)):
        yield from find_roots(command)
    elif name == "git":
        yield from _git_targets(command)


def read(command: Command) -> Iterator[str]:
    """Any word of a program may name a file, unless the program is known to take something else."""
    yield from command.reads
    name, words = command.name, command.argv[1:]
    if name == "git" and (words := subcommand(command.argv)):
        name, words = f"git {words[0]}", words[1:]
    if _NEVER_READS.fullmatch(name):
        return
    if _PATTERN_FIRST.fullmatch(name):
        valued = "" if name in ("jq", "yq") else f"{_PATTERN_OPTIONS} -A -B -C -m -g -t --glob --type"
        arguments = split(words, f"{valued} {_NOT_FILES}")
        yield from arguments.operands[0 if valued and arguments.has(_PATTERN_OPTIONS) else 1 :]
        return
    arguments = split(words, f"{_NOT_FILES} -m -S" if name.startswith("git ") else _NOT_FILES)
    skipped = f"{_NOT_FILES} -m -S".split()
    values = [value for option, value in arguments.options if value and option not in skipped]
    for word in (*arguments.operands, *values):
        # As in `if=FILE`, `-d @FILE` and `HEAD:FILE`. URLs and code are no paths.
        if word and not re.search(r"://|[\n;]|\w\(", word) and (" " not in word or word.startswith("/")):
            yield re.sub(r"^(\w+[=:])?@?", "", word)


def find_roots(command: Command) -> list[str]:
    words = [word for word in command.argv[1:] if word not in ("-H", "-L", "-P")]
    return list(takewhile(lambda word: not word.startswith(("-", "(", "!")), words)) or ["."]


def _starts_a_change(command: Command) -> bool:
    return any(program(launch.argv[0]) in _CHANGES_ALL for launch in launches(command.argv))


def _destinations(name: str, words: tuple[str, ...]) -> Iterator[str]:
    arguments = split(words, _CHANGES_LAST.get(name, _CHANGES_LAST["cp"]))
    sources = list(arguments.operands)
    folders = arguments.values("-t --target-directory") if name != "rsync" else []
    if not folders and sources:
        folders = [sources.pop() if len(sources) > 1 or name != "ln" else "."]
    for folder in folders:
        if name in ("rsync", "scp") and re.match(r"[^/]*:", folder):
            continue
        yield folder
        # `cp template/.mcp.json .` writes a file that no word names.
        if folder.endswith(("/", ".")):
            yield from (f"{folder}/{source.rstrip('/').rpartition('/')[2]}" for source in sources)


def _git_targets(command: Command) -> Iterator[str]:
    verb, *words = subcommand(command.argv) or ("",)
    arguments = split(words, "-b -o -c --branch --depth --origin --filter --output")
    yield from arguments.values("--output")
    if verb == "clone":
        yield from arguments.operands[1:2] or ["."]
