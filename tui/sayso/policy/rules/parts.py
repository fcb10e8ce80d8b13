"""One command of a shell line, with all that allow rules need to match it."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass

from sayso.policy.programs import Role, read_invocation
from sayso.policy.rules.signature import NotOrdinary, Signature, read_signature
from sayso.policy.rules.workspace import Workspace, Zone
from sayso.policy.shell.grammar import SimpleCommand, Word
from sayso.policy.shell.model import Argv
from sayso.policy.shell.strict import wrapped_commands
from sayso.policy.shell.wrappers import code_source, direct_launches, is_runner

_ASSIGNMENT = re.compile(r"[A-Za-z_][A-Za-z0-9_]*=")
_HARMLESS_ASSIGNMENT = re.compile(
    r"(CI|NO_COLOR|FORCE_COLOR|CLICOLOR|CLICOLOR_FORCE|CARGO_TERM_COLOR|COLUMNS|LINES|TERM|LANG|LC_ALL"
    r"|PYTHONUNBUFFERED|PYTHONDONTWRITEBYTECODE|PYTHONHASHSEED|NODE_NO_WARNINGS|RUST_BACKTRACE"
    r"|RUST_TEST_THREADS|CGO_ENABLED|GOOS|GOARCH|GOMAXPROCS|GIT_TERMINAL_PROMPT|GIT_OPTIONAL_LOCKS"
    r"|GH_PROMPT_DISABLED)=[\w.-]*"
    r"|(DEBUG|RUST_LOG|LOG_LEVEL)=[\w:,=*-]*|TZ=\w[\w/+-]*|(NODE_ENV|RAILS_ENV|MIX_ENV)=test"
    r"|(GIT_|GH_)?PAGER=(cat)?|GIT_EDITOR=true"
)
_DURATION = re.compile(r"\d+(\.\d+)?[smh]?")
# What follows an option's name, a variable's, or a `:` may be a path too.
_BEFORE_PATH = re.compile(r"^-[A-Za-z]+(?=/)|[=:@,\s'\"]")
# As in `--include=*.py`, where the shell finds no file.
_OPTION_WITH_NAME = re.compile(r"--[\w-]+=[^/]*")

Folders = frozenset[str | None]  # None is a folder that is only known at run time


@dataclass(frozen=True)
class Part:
    """One command of a line."""

    text: str  # without harmless assignments and wrappers, and without redirections
    words: tuple[Word, ...]  # of that text
    forms: tuple[Argv, ...]  # its words as a prefix may name them: as written, and as in `words`
    folders: Folders  # where it may run
    is_in_project: bool  # or in the repository that it visits
    visits: str | None = None  # the other repository that it runs in, or that a `cd` enters
    is_fed: bool = False  # it has input that could tell it what to do
    has_heredoc: bool = False
    files: frozenset[str] = frozenset()  # the real paths of its redirections and of what its wildcards find
    written: frozenset[str] = frozenset()  # where its output goes, by real path and as the line names it
    needs_no_rule: bool = False
    enters: bool = False  # a `cd` to another repository, which any rule for that one covers
    starts_others: bool = False
    names_temporary_file: bool = False  # among the words that its rule would show
    signature: Signature | None = None
    why_exact: str = ""  # why it has no signature
    doubt: str = ""  # why no rule covers it

    @property
    def sets(self) -> frozenset[str]:
        if self.signature is None or self.is_fed:
            return frozenset()
        return self.signature.sets


class PartReader:
    """Reads one command. It adds to `own_files` the temporary files that the command writes."""

    def __init__(self, workspace: Workspace, folders: Folders, own_files: set[str]) -> None:
        self._workspace = workspace
        self._folders = folders
        self._own_files = own_files

    def read(self, command: SimpleCommand) -> Part:
        assignments, start = _find_program(command)
        kept = [*assignments, *range(start, len(command.words))]
        words = tuple(command.words[index] for index in kept)
        inner = command.words[start:]
        argv = _texts(inner)
        activates = start == 0 and self._activates_environment(inner)
        wrapped = [] if activates else wrapped_commands(argv)
        redirection_doubt = self._redirection_doubt(command)
        signature, why_exact = self._signature(inner, _texts(words[: len(assignments)]))
        doubt = (
            _word_doubt(command, start, wrapped)
            or _heredoc_doubt(command, start)
            or self._glob_doubt(inner, signature)
            or redirection_doubt
        )
        globs = [word for word in inner if word.is_glob]
        has_input = command.after == "|" or command.has_heredoc or bool(command.reads)
        return Part(
            text=" ".join(command.sources[index] for index in kept),
            words=words,
            forms=() if assignments or activates else _forms(command, argv),
            folders=self._folders,
            is_in_project=all(folder and self._workspace.contains(folder) for folder in self._folders),
            is_fed=has_input and not (signature and signature.takes_input),
            has_heredoc=command.has_heredoc,
            files=self._real_paths([*globs, *command.reads, *command.writes]),
            written=self._real_paths(command.writes).union(_texts(command.writes)),
            starts_others=bool(wrapped),
            names_temporary_file=self._names_temporary_file(signature, words),
            signature=signature,
            why_exact=why_exact,
            doubt=doubt,
        )

    def _activates_environment(self, words: Sequence[Word]) -> bool:
        """`source .venv/bin/activate`, in the project. Only a rule with these very words covers it."""
        if len(words) != 2 or words[0].text not in ("source", "."):
            return False
        script = words[1]
        is_activate = script.is_literal and script.text.endswith("/bin/activate")
        return is_activate and set(self._zones(script).values()) == {Zone.PROJECT}

    def _signature(self, words: Sequence[Word], assignments: Argv) -> tuple[Signature | None, str]:
        """The same in every folder that the command may run in, or the reason that there is none."""
        signatures = []
        for folder in self._folders:
            if folder is None or not self._workspace.contains(folder):
                return None, "it runs outside the project"
            try:
                signatures.append(read_signature(words, folder, self._workspace, frozenset(self._own_files)))
            except NotOrdinary as error:
                return None, str(error)
        first, *others = signatures
        for other in others:
            if other.sets != first.sets:
                return None, "its folder is not certain"
            first.paths |= other.paths
        if assignments:
            if Zone.TEMPORARY in first.paths.values():
                return None, "it names a temporary file"
            first.words[:0] = assignments
            first.sets = frozenset()
        return first, ""

    def _real_paths(self, words: Sequence[Word]) -> frozenset[str]:
        return frozenset(path for word in words for path in self._zones(word))

    def _zones(self, word: Word, *, writes: bool = False) -> dict[str, Zone]:
        found: dict[str, Zone] = {}
        for folder in self._folders:
            if folder is None and not word.text.startswith("/"):
                return {word.text: Zone.OTHER}
            found |= self._workspace.locate(word, folder or "/", writes=writes)
        return found

    def _glob_doubt(self, words: Sequence[Word], signature: Signature | None) -> str:
        # Labels do not expand wildcards, so they miss that `.git/hoo*` is a file that runs later.
        may_write = signature is None or "read" not in signature.sets
        for word in words:
            if not word.is_glob or _OPTION_WITH_NAME.fullmatch(word.text):
                continue
            if Zone.OTHER in self._zones(word, writes=may_write).values():
                return f"{word.text} may name more than ordinary files of the project"
        return ""

    def _redirection_doubt(self, command: SimpleCommand) -> str:
        for word in command.reads:
            found = self._zones(word)
            if any(zone is not Zone.PROJECT and path not in self._own_files for path, zone in found.items()):
                return f"it reads {word.text}, which is not an ordinary file of the project"
        for word in command.writes:
            found = self._zones(word, writes=True)
            if set(found.values()) != {Zone.TEMPORARY}:
                return f"it writes {word.text}, which is not a temporary file"
            if not command.appends:
                self._own_files.update(found)
        return ""

    def _names_temporary_file(self, signature: Signature | None, words: Sequence[Word]) -> bool:
        """Any allowed line can change what is in such a file."""
        shown = signature.words if signature else _texts(words)
        pieces = {piece for word in shown for piece in _BEFORE_PATH.split(word)}
        # A name with no slash lies in the folder, as `.` does.
        paths = {piece for piece in pieces if "/" in piece} | {"."}
        return any(Zone.TEMPORARY in self._zones(Word(path)).values() for path in paths)


def _texts(words: Sequence[Word]) -> Argv:
    return tuple(word.text for word in words)


def _find_program(command: SimpleCommand) -> tuple[list[int], int]:
    """Where the assignments are that a rule must show, and where the program is after harmless wrappers."""
    texts = _texts(command.words)
    last = len(texts) - 1
    assignments = []
    index = 0
    can_assign = True
    while index < last:
        if can_assign and _ASSIGNMENT.match(command.sources[index]):
            if not _HARMLESS_ASSIGNMENT.fullmatch(texts[index]):
                assignments.append(index)
            index += 1
        elif texts[index] == "env" and _ASSIGNMENT.match(command.sources[index + 1]):
            can_assign = True
            index += 1
        elif texts[index] == "time" and not texts[index + 1].startswith("-"):
            can_assign = False
            index += 1
        elif texts[index] == "timeout" and index + 1 < last and _DURATION.fullmatch(texts[index + 1]):
            can_assign = False
            index += 2
        else:
            break
    return assignments, index


def _forms(command: SimpleCommand, argv: Argv) -> tuple[Argv, ...]:
    as_written = _texts(command.words)
    if as_written == argv or wrapped_commands(as_written) is None:
        return (argv,)
    return (argv, as_written)


def _word_doubt(command: SimpleCommand, start: int, wrapped: list[Argv] | None) -> str:
    """`start` is where the program is."""
    program, *arguments = command.words[start:]
    argv = _texts(command.words[start:])
    if wrapped is None or (program.text == "cd" and start > 0):
        return f"Sayso does not follow what {program.text} would do here"
    is_home = program.starts_at_home and program.text == "~"
    if is_home or any(word.is_glob or word.has_status for word in command.words[: start + 1]):
        return "the shell chooses its program"
    if any(word.has_status for word in arguments) and program.text != "echo":
        return "it has a variable"
    if _may_take_code(argv) and any(word.is_glob for word in arguments):
        return "it has a wildcard"
    return ""


def _may_take_code(argv: Argv) -> bool:
    """Whether a file's name among its arguments could be run."""
    if argv[0] in ("printf", "test"):
        return True
    runs_module = code_source(argv) is not None and argv[1:2] == ("-m",)
    return bool(direct_launches(argv)) and not is_runner(argv) and not runs_module


def _heredoc_doubt(command: SimpleCommand, start: int) -> str:
    """Labels do not see the text of `$(cat <<'END' … END)`, so it may be nothing but a message."""
    heredocs = [index for index, word in enumerate(command.words) if word.is_heredoc]
    if not heredocs:
        return ""
    program, *arguments = _texts(command.words[start:])
    invocation = read_invocation(posixpath.basename(program), arguments)
    messages = set()
    for argument in invocation.arguments:
        index = start + 1 + argument.position
        # The option's name must stand outside the heredoc.
        is_named = len(argument.words) > 1 or command.sources[index].startswith(argument.name)
        is_comment = invocation.name == "gh" and re.match(r"body=(?!@)", argument.value)
        if argument.name and is_named and (argument.role in (Role.TEXT, Role.NAMED) or is_comment):
            messages.add(index)
    return "" if messages.issuperset(heredocs) else "it has a substitution"
