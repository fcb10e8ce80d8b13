"""The risks of a whole shell line."""

import posixpath
from collections.abc import Iterator, Sequence

from sayso.core.risk_label import Risk
from sayso.policy.risk.files import files_changed, files_read
from sayso.policy.risk.model import Place, excerpt, one_per_label
from sayso.policy.risk.paths import PathChecker, is_secret
from sayso.policy.risk.programs import program_risks
from sayso.policy.risk.text import text_risks
from sayso.policy.shell.generous import find_commands
from sayso.policy.shell.model import ShellCommand, absolute_path
from sayso.policy.shell.options import parse_arguments
from sayso.policy.shell.wrappers import code_source, direct_launches

_DOWNLOADERS = frozenset({"curl", "wget", "fetch", "http", "https", "xh", "aria2c", "nc", "ncat"})
# Resolving costs a system call for each part of a path, and a long name costs time too.
_MAX_LOOKUPS = 4000
_CHARACTERS_PER_LOOKUP = 50
# Only the end of a word is searched for the name of a secret file.
_MAX_SECRET_NAME_LENGTH = 200
_UNPARSED = Risk("unparsed", "the command is too long or too deeply nested to analyse")


def command_risks(line: str, place: Place) -> tuple[Risk, ...]:
    script = find_commands(line, place.cwd, place.home)
    checker = PathChecker(place)
    risks: list[Risk] = []
    for command in script.commands:
        risks.extend(program_risks(command, checker))
    risks.extend(_download_risks(script.commands))
    risks.extend(_file_risks(script.commands, checker))
    risks.extend(text_risks(line))
    if not script.complete:
        risks.append(_UNPARSED)
    return one_per_label(risks)


def _file_risks(commands: Sequence[ShellCommand], checker: PathChecker) -> Iterator[Risk]:
    accesses: list[tuple[str, bool]] = []
    for command in commands:
        for word, writes in _file_words(command):
            path = absolute_path(word, command.cwd)
            if path and word != "-":
                accesses.append((path, writes))
            elif is_secret("/" + word[-_MAX_SECRET_NAME_LENGTH:]):
                # The name is enough, even where the folder is not known.
                yield Risk("secrets", f"{excerpt(word)} may hold secrets")

    lookups = 0
    for path, writes in dict.fromkeys(accesses):
        lookups += path.count("/") + len(path) // _CHARACTERS_PER_LOOKUP
        if lookups > _MAX_LOOKUPS:
            yield _UNPARSED
            return
        yield from checker.risks(path, writes=writes)


def _file_words(command: ShellCommand) -> Iterator[tuple[str, bool]]:
    """Each word that names a file, and whether the command changes that file."""
    for word in files_changed(command):
        yield word, True
    # A wrapper's words are judged as those of the command that it starts.
    starts_a_command = command.argv and direct_launches(command.argv)
    read = command.reads if starts_a_command else files_read(command)
    for word in read:
        yield word, False


def _download_risks(commands: Sequence[ShellCommand]) -> Iterator[Risk]:
    """Code that is downloaded and run, directly or by way of a file."""
    downloaded: set[str] = set()
    for command in commands:
        if not command.argv:
            continue
        if downloaders := command.code_from & _DOWNLOADERS:
            interpreter = excerpt(command.name) if code_source(command.argv) else "the shell"
            yield Risk("download-exec", f"{interpreter} runs what {min(downloaders)} downloads")
        elif command.name in _DOWNLOADERS:
            downloaded.update(_normalized_path(word, command) for word in _files_downloaded(command))
        elif downloaded:
            for word in _files_run(command):
                if _normalized_path(word, command) in downloaded:
                    yield Risk("download-exec", f"{excerpt(word)} is downloaded and then run")


def _files_downloaded(command: ShellCommand) -> Iterator[str]:
    yield from files_changed(command)
    arguments = parse_arguments(command.argv[1:])
    keeps_remote_name = command.name == "wget" or arguments.has("-O --remote-name")
    if not keeps_remote_name:
        return
    for operand in arguments.operands:
        if "://" in operand:
            without_query = operand.partition("?")[0]
            yield posixpath.basename(without_query)


def _files_run(command: ShellCommand) -> Sequence[str]:
    code = code_source(command.argv)
    if code is None:
        # A name without a slash is looked up in PATH.
        program = command.argv[0]
        return [program] if "/" in program else []
    if code.file:
        return [code.file]
    return command.reads


def _normalized_path(word: str, command: ShellCommand) -> str:
    return posixpath.normpath(absolute_path(word, command.cwd) or word)
