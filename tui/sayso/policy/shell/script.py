"""Every command that a line may run, with its folder, redirections and input. Errs towards finding more."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from sayso.policy.shell.options import program, split
from sayso.policy.shell.tokens import Token, tokens
from sayso.policy.shell.tree import MAX_LENGTH, Budget, TooComplex
from sayso.policy.shell.words import UNKNOWN, Reader, shown
from sayso.policy.shell.wrappers import ASSIGNMENT, SHELLS, code_of, launches

if TYPE_CHECKING:
    from tree_sitter import Node

_MAX_DEPTH = 16
_MAX_WORDS = 1500
_MAX_PATH = 1024
_KEYWORDS = frozenset({"if", "then", "elif", "else", "fi", "while", "until", "do", "done", "!", "coproc"})
_DECLARATIONS = frozenset({"export", "declare", "typeset", "local", "readonly"})
# tree-sitter takes the `;` or `|` of `<<EOF;` for part of the delimiter, and then never finds the end.
_TIGHT_HEREDOC = re.compile(r"((?<!<)<<-? ?[A-Za-z_]\w*)(?=[;|&>)])")


@dataclass(frozen=True)
class Command:
    argv: tuple[str, ...]  # Empty for a bare redirection.
    cwd: str | None  # None after a `cd` to a place that is only known at run time.
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    stdin: str = ""  # Input that the line itself spells out.
    code_from: frozenset[str] = frozenset()  # The programs whose output this command runs as code.
    parent: Command | None = None  # The wrapper that starts it.

    @property
    def name(self) -> str:
        return program(self.argv[0]) if self.argv else ""


@dataclass(frozen=True)
class Script:
    commands: tuple[Command, ...]
    complete: bool  # False if the line was too long or too deep, so that there may be more.


def commands(line: str, cwd: str, home: str | None = None) -> Script:
    walk = _Walk(cwd, {"TMPDIR": "/tmp"} | ({"HOME": home} if home else {}))
    try:
        walk.text(line)
    except TooComplex:
        return Script(tuple(walk.found), complete=False)
    return Script(tuple(walk.found), complete=True)


def locate(word: str, cwd: str | None) -> str | None:
    """The absolute path that a word names, `..` and all, or None if that is only known at run time."""
    if not word or word.startswith(UNKNOWN) or len(word) > _MAX_PATH:
        return None
    if word.startswith("/"):
        return "/" + shown(word).lstrip("/")
    return posixpath.join(cwd, shown(word)) if cwd else None


def _is_unquoted(brace: Token) -> bool:
    return brace.pieces[-1].end_byte - brace.pieces[0].start_byte == 1


@dataclass(frozen=True)
class _Input:
    programs: frozenset[str] = frozenset()
    text: str = ""


@dataclass
class _Draft:
    """A simple command while its words are being read."""

    argv: list[str] = field(default_factory=list)
    reads: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    stdin: _Input | None = None


class _Walk:
    def __init__(self, cwd: str, variables: dict[str, str]) -> None:
        self.found: list[Command] = []
        self._cwd: str | None = cwd
        self._previous: str | None = None
        self._pushed: list[str | None] = []
        self._variables = variables
        self._made_by: dict[str, frozenset[str]] = {}  # Word: the programs in its substitutions.
        self._budget = Budget()
        self._depth = self._words = self._characters = 0

    def text(self, script: str, stdin: _Input | None = None) -> None:
        if len(script) > MAX_LENGTH:
            raise TooComplex
        root, source = self._budget.parse(_TIGHT_HEREDOC.sub(r"\1 ", script))
        self._nodes([root], source, stdin or _Input())

    def _nodes(self, nodes: list[Node], source: bytes, inherited: _Input) -> None:
        with self._deeper():
            self._run(tokens(nodes, source), self._reader(source), inherited)

    def _reader(self, source: bytes) -> Reader:
        def run_nodes(nodes: list[Node]) -> None:
            with self._subshell():
                self._nodes(nodes, source, _Input())

        def run_text(script: str) -> None:
            with self._subshell():
                self.text(script)

        return Reader(source, self._variable, run_nodes, run_text)

    def _run(self, line: list[Token], reader: Reader, inherited: _Input) -> None:
        groups: list[tuple[str | None, int, _Input]] = []
        piped, start, draft, redirect = inherited, len(self.found), _Draft(), ""
        for token in [*line, Token("operator", ";")]:
            operator = token.text if token.kind == "operator" else ""
            if token.kind == "inert":
                reader.search(token.pieces[0])
            elif token.kind == "redirect":
                redirect = token.text
            elif token.kind == "word":
                word = self._word(token, reader)
                if redirect:
                    self._redirect(draft, redirect, word, token, reader)
                    redirect = ""
                elif word in ("{", "}") and draft.argv in ([], ["time"]) and _is_unquoted(token):
                    operator = word
                elif draft.argv or not (word in _KEYWORDS or self._assign(word)):
                    draft.argv.append(word)
            if not operator:
                continue
            self._finish(draft, piped)
            draft, redirect = _Draft(), ""
            if operator == "|":
                piped = self._output(start)
            elif operator in ("(", "{"):
                groups.append((self._cwd, start, inherited))
                inherited, start = piped, len(self.found)
            elif operator in (")", "}") and groups:
                cwd, start, inherited = groups.pop()
                if operator == ")":
                    self._cwd = cwd
            else:
                piped, start = inherited, len(self.found)

    def _word(self, token: Token, reader: Reader) -> str:
        start = len(self.found)
        word = reader.word(token.pieces)
        self._spend([word])
        if len(self.found) > start:
            assigned = ASSIGNMENT.match(word)
            self._made_by[word[assigned.end() if assigned else 0 :]] = self._output(start).programs
        return word

    def _redirect(self, draft: _Draft, operator: str, word: str, token: Token, reader: Reader) -> None:
        if token.body is not None:
            start = len(self.found)
            if not re.search(r"""['"\\]""", token.text):
                reader.scan(token.body)
            draft.stdin = _Input(self._output(start).programs, token.body)
        elif operator in ("<", "<<<"):
            draft.stdin = _Input(self._makers(word), shown(word) if operator == "<<<" else "")
            draft.reads += [word] if operator == "<" else []
        elif ">" in operator and not (operator == ">&" and re.fullmatch(r"\d*-?", word)):
            draft.writes.append(word)

    def _finish(self, draft: _Draft, piped: _Input) -> None:
        if draft.argv or draft.reads or draft.writes:
            command = Command(tuple(draft.argv), self._cwd, tuple(draft.reads), tuple(draft.writes))
            self._add(command, draft.stdin or piped)

    def _add(self, command: Command, stdin: _Input) -> None:
        argv = command.argv
        if not argv:
            self.found.append(command)
            return
        code_from = self._makers(argv[0])
        script = None
        if code := code_of(argv):
            given = code.file if code.inline is None else code.inline
            code_from |= stdin.programs if given is None else self._makers(given)
            script = stdin.text if given is None and command.name in SHELLS else None
        command = replace(command, stdin=stdin.text, code_from=code_from)
        self.found.append(command)
        self._change_state(command)
        if script:
            with self._subshell():
                self.text(script)
        for launch in launches(argv):
            # These run their command in the shell itself, so its `cd` lasts.
            lasting = command.name in ("eval", "builtin", "command", "time")
            with self._deeper(), self._subshell(lasting=lasting):
                if launch.folder is not None:
                    self._go(launch.folder)
                if launch.script is not None:
                    self.text(shown(launch.script), stdin)
                else:
                    self._spend(launch.argv)
                    self._add(Command(launch.argv, self._cwd, parent=command), stdin)

    def _change_state(self, command: Command) -> None:
        if command.name in _DECLARATIONS:
            for word in command.argv[1:]:
                self._assign(word)
        elif command.name in ("for", "read", "unset"):
            for name in command.argv[1:]:
                self._variables.pop(name, None)
        elif command.name in ("cd", "pushd"):
            if command.name == "pushd":
                self._pushed.append(self._cwd)
            operands = split(command.argv[1:]).operands
            self._go(operands[0] if operands else self._variable("HOME") or "")
        elif command.name == "popd" and self._pushed:
            self._cwd = self._pushed.pop()

    def _go(self, word: str) -> None:
        folder = self._previous if word == "-" else locate(word, self._cwd)
        self._previous = self._cwd
        self._cwd = posixpath.normpath(folder) if folder and len(folder) <= _MAX_PATH else None

    def _assign(self, word: str) -> bool:
        if match := ASSIGNMENT.match(word):
            # A bound on the value, because `a=$a$a` doubles it.
            self._variables[match[1]] = word[match.end() :][: _MAX_PATH + 1]
        return match is not None

    def _variable(self, name: str) -> str | None:
        value = self._cwd if name == "PWD" else self._variables.get(name)
        self._spend([value or ""])
        return value

    def _makers(self, word: str) -> frozenset[str]:
        return self._made_by.get(word, frozenset()) if UNKNOWN in word else frozenset()

    def _output(self, start: int) -> _Input:
        """What the commands found since `start` send down a pipe."""
        senders = self.found[start:]
        self._words += len(senders) // 20
        text = ""
        if senders and senders[-1].name in ("echo", "printf"):
            words = split(senders[-1].argv[1:], stop=True).operands
            text = shown(" ".join(words)).replace("\\n", "\n")
        elif senders and senders[-1].name in ("cat", "tee"):
            text = senders[-1].stdin
        self._spend([text])
        return _Input(frozenset(sender.name for sender in senders), text)

    def _spend(self, words: tuple[str, ...] | list[str]) -> None:
        self._words += len(words)
        self._characters += sum(map(len, words))
        if self._words > _MAX_WORDS or self._characters > 3 * MAX_LENGTH:
            raise TooComplex

    @contextmanager
    def _deeper(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            raise TooComplex
        yield
        self._depth -= 1

    @contextmanager
    def _subshell(self, *, lasting: bool = False) -> Iterator[None]:
        cwd = self._cwd
        yield
        if not lasting:
            self._cwd = cwd
