"""Which of a command's words name files that it reads or changes."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from sayso.policy.programs import Role, read_invocation
from sayso.policy.shell.model import Argv, ShellCommand
from sayso.policy.shell.options import parse_arguments, program_name, subcommand_words
from sayso.policy.shell.wrappers import direct_launches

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
# Programs that write to their last operand, each with its options that take a value.
_CHANGES_LAST = {
    "cp": "-t --target-directory",
    "install": "-t --target-directory -m -o -g",
    "ln": "-t --target-directory",
    "rsync": "-e --exclude --include --filter --exclude-from",
    "scp": "-i -P -o -F",
}
# Programs with options that name the file or folder to write to.
_OUTPUT_OPTIONS = {
    "curl": "-o --output --output-dir",
    "wget": "-O -P --output-document --directory-prefix",
    "unzip": "-d",
    "sort": "-o --output",
    "time": "-o --output",
    **dict.fromkeys(("cc", "gcc", "clang", "g++", "rustc"), "-o"),
}
# These use a file's name, but do not read its content.
_NEVER_READS = re.compile(
    r"echo|printf|ls|stat|test|\[|cd|pushd|mkdir|find|fd|which|basename|dirname|realpath|readlink|du|wc"
    r"|file|tree|for|case|export|local|declare|ssh|gh|venv|virtualenv"
    r"|git (status|check-ignore|ls-files|rm|commit|branch|switch|tag)"
)
# Their first operand is a pattern or a program, unless an option gave that.
_PATTERN_FIRST = re.compile(r"[ef]?grep|rg|ag|ack|sed|[gm]?awk|jq|yq|git grep")
_PATTERN_OPTIONS = "-e -f --regexp --expression --file"
_SEARCH_OPTIONS = "-A -B -C -m -g -t --glob --type"
# Options whose value is never a file.
_TEXT_OPTIONS = "--exclude --exclude-dir --include --ignore --grep --message"
_TEXT_OPTIONS_WITH_GIT = f"{_TEXT_OPTIONS} -m -S"

_URL_OR_CODE = re.compile(r"://|[\n;]|\w\(")
# What stands before the name in `if=FILE`, `-d @FILE` and `HEAD:FILE`.
_BEFORE_FILE_NAME = re.compile(r"^(\w+[=:])?@?")
_REMOTE_PATH = re.compile(r"[^/]*:")


def files_changed(command: ShellCommand) -> Iterator[str]:
    yield from command.writes
    name = command.name
    words = command.argv[1:]
    if name in _CHANGES_ALL:
        yield from parse_arguments(words, _CHANGES_ALL[name]).operands
        if name == "mv":  # It also writes what `cp` would.
            yield from _copy_destinations("cp", words)
    elif name in _CHANGES_LAST:
        yield from _copy_destinations(name, words)
    elif name == "go":  # Its `-count` is no cluster with an `-o` in it.
        yield from read_invocation(name, words).with_role(Role.WRITES)
    elif name in _OUTPUT_OPTIONS:
        options = _OUTPUT_OPTIONS[name]
        # What follows `time` belongs to the command that it runs.
        yield from parse_arguments(words, options, stop_at_operand=name == "time").values(options)
    elif name in ("chmod", "chown", "chgrp"):
        operands = parse_arguments(words).operands
        yield from operands[1:] or operands  # `chmod -x FILE` has no mode among its operands.
    elif name in ("sed", "gsed", "perl", "yq"):
        yield from _edited_in_place(name, words)
    elif name == "dd":
        yield from (word.removeprefix("of=") for word in words if word.startswith("of="))
    elif name == "tar":
        yield from _tar_outputs(words)
    elif name == "find" and _find_changes_files(command):
        yield from find_roots(command)
    elif name == "git":
        yield from _git_outputs(command)


def files_read(command: ShellCommand) -> Iterator[str]:
    """Any word of a program may name a file, unless the program is known to take something else."""
    yield from command.reads
    name = command.name
    words = command.argv[1:]
    if name == "git":
        words = subcommand_words(command.argv)
        if not words:
            return
        name = f"git {words[0]}"
        words = words[1:]
    if _NEVER_READS.fullmatch(name):
        return
    if _PATTERN_FIRST.fullmatch(name):
        yield from _operands_after_pattern(name, words)
    else:
        yield from _possible_files(name, words)


def find_roots(command: ShellCommand) -> list[str]:
    """The folders that a `find` command searches."""
    words = [word for word in command.argv[1:] if word not in ("-H", "-L", "-P")]
    roots = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), words))
    return roots or ["."]


def _copy_destinations(name: str, words: Argv) -> Iterator[str]:
    arguments = parse_arguments(words, _CHANGES_LAST[name])
    sources = list(arguments.operands)
    # To rsync, -t means "keep the times".
    destinations = [] if name == "rsync" else arguments.values("-t --target-directory")
    if not destinations and sources:
        links_into_cwd = name == "ln" and len(sources) == 1
        destinations = ["."] if links_into_cwd else [sources.pop()]
    for destination in destinations:
        if name in ("rsync", "scp") and _REMOTE_PATH.match(destination):
            continue
        yield destination
        # `cp template/.mcp.json .` writes a file that no word names.
        if destination.endswith(("/", ".")):
            for source in sources:
                file_name = posixpath.basename(source.rstrip("/"))
                yield f"{destination}/{file_name}"


def _edited_in_place(name: str, words: Argv) -> Sequence[str]:
    value_options = f"{_PATTERN_OPTIONS} -M -I" if name == "perl" else _PATTERN_OPTIONS
    arguments = parse_arguments(words, value_options)
    if not arguments.has("-i --in-place --inplace"):
        return []
    operands = [operand for operand in arguments.operands if operand]  # BSD sed takes `-i ''`.
    if arguments.has(_PATTERN_OPTIONS):
        return operands
    return operands[1:]


def _tar_outputs(words: Argv) -> Sequence[str]:
    if words and words[0].isalpha():  # `tar xzf` is `tar -xzf`.
        words = (f"-{words[0]}", *words[1:])
    arguments = parse_arguments(words, "-C -f --file")
    if arguments.has("-x --extract"):
        return arguments.values("-C --directory") or ["."]
    if arguments.has("-c -r --create"):
        return arguments.values("-f --file")
    return []


def _find_changes_files(command: ShellCommand) -> bool:
    if "-delete" in command.argv[1:]:
        return True
    return any(program_name(launch.argv[0]) in _CHANGES_ALL for launch in direct_launches(command.argv))


def _git_outputs(command: ShellCommand) -> Iterator[str]:
    words = subcommand_words(command.argv)
    if not words:
        return
    arguments = parse_arguments(words[1:], "-b -o -c --branch --depth --origin --filter --output")
    yield from arguments.values("--output")
    if words[0] == "clone":
        yield arguments.operands[1] if len(arguments.operands) > 1 else "."


def _operands_after_pattern(name: str, words: Argv) -> Sequence[str]:
    if name in ("jq", "yq"):  # Their -e gives no pattern.
        return parse_arguments(words, _TEXT_OPTIONS).operands[1:]
    arguments = parse_arguments(words, f"{_PATTERN_OPTIONS} {_SEARCH_OPTIONS} {_TEXT_OPTIONS}")
    if arguments.has(_PATTERN_OPTIONS):
        return arguments.operands
    return arguments.operands[1:]


def _possible_files(name: str, words: Argv) -> Iterator[str]:
    """The operands and the values of options that could be paths."""
    value_options = _TEXT_OPTIONS_WITH_GIT if name.startswith("git ") else _TEXT_OPTIONS
    arguments = parse_arguments(words, value_options)
    text_options = value_options.split()
    values = [value for option, value in arguments.options if option not in text_options]
    for word in (*arguments.operands, *values):
        if _could_be_path(word):
            yield _BEFORE_FILE_NAME.sub("", word)


def _could_be_path(word: str) -> bool:
    if not word or _URL_OR_CODE.search(word):
        return False
    return " " not in word or word.startswith("/")
