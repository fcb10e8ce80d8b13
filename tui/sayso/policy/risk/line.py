"""The labels of a whole shell line."""

import posixpath
from collections.abc import Iterator

from sayso.core.risk_label import Risk
from sayso.policy.risk import files
from sayso.policy.risk.model import Place, brief, one_per_label
from sayso.policy.risk.paths import Judge, is_secret
from sayso.policy.risk.programs import program_risks
from sayso.policy.risk.text import text_risks
from sayso.policy.shell import Command, commands
from sayso.policy.shell.options import split
from sayso.policy.shell.script import locate
from sayso.policy.shell.wrappers import code_of, launches

_DOWNLOADERS = frozenset({"curl", "wget", "fetch", "http", "https", "xh", "aria2c", "nc", "ncat"})
_MAX_LOOKUPS = 4000  # Resolving costs a system call for each part of a path.
_UNPARSED = Risk("unparsed", "the command is too long or too deeply nested to analyse")


def command_risks(command: str, place: Place) -> tuple[Risk, ...]:
    script = commands(command, place.cwd, place.home)
    return one_per_label(
        [
            *(risk for found in script.commands for risk in program_risks(found)),
            *_downloads_run(script.commands),
            *_file_risks(script.commands, place),
            *text_risks(command),
            *([] if script.complete else [_UNPARSED]),
        ]
    )


def _file_risks(found: tuple[Command, ...], place: Place) -> Iterator[Risk]:
    uses: dict[tuple[str, bool], None] = {}
    for command in found:
        # A wrapper's words are judged as those of the command that it starts.
        reads = command.reads if command.argv and launches(command.argv) else files.read(command)
        for words, writes in ((files.changed(command), True), (reads, False)):
            for word in words:
                if word != "-" and (path := locate(word, command.cwd)):
                    uses[path, writes] = None
                elif is_secret(f"/{word[-200:]}"):  # The name tells, even where the folder is not known.
                    yield Risk("secrets", f"{brief(word)} may hold secrets")
    judge = Judge(place)
    lookups = 0
    for path, writes in uses:
        lookups += path.count("/") + len(path) // 50
        if lookups > _MAX_LOOKUPS:
            yield _UNPARSED
            return
        yield from judge.risks(path, writes=writes)


def _downloads_run(found: tuple[Command, ...]) -> Iterator[Risk]:
    saved: set[str] = set()
    for command in found:
        if not command.argv:
            continue
        if sources := command.code_from & _DOWNLOADERS:
            runner = brief(command.name) if code_of(command.argv) else "the shell"
            yield Risk("download-exec", f"{runner} runs what {min(sources)} downloads")
        elif command.name in _DOWNLOADERS:
            saved.update(_key(word, command) for word in _saved_files(command))
        elif saved:
            code = code_of(command.argv)
            words = [code.file] if code and code.file else command.reads if code else command.argv[:1]
            for word in words:
                if (code or "/" in word) and _key(word, command) in saved:
                    yield Risk("download-exec", f"{brief(word)} is downloaded and then run")


def _saved_files(command: Command) -> Iterator[str]:
    yield from files.changed(command)
    arguments = split(command.argv[1:])
    if command.name == "wget" or arguments.has("-O --remote-name"):
        yield from (url.partition("?")[0].rpartition("/")[2] for url in arguments.operands if "://" in url)


def _key(word: str, command: Command) -> str:
    return posixpath.normpath(locate(word, command.cwd) or word)
