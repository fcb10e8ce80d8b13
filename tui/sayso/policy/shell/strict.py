"""The few forms of shell that allow rules may answer. Whatever is not listed here is refused.

    line     = command { ("&&" | "||" | "|" | ";" | newline) command }
    command  = word { word } { "2>&1" | ">&2" | ">/dev/null" | "</dev/null" ... }
    word     = plain characters, '...', "..." without expansions, and backslash-escaped punctuation

bash, zsh and dash agree on what such a line runs, and no word in it depends on files or variables.
"""

import re

from sayso.policy.shell.options import program
from sayso.policy.shell.wrappers import ASSIGNMENT, SHELLS, code_of, is_runner, launches

Argv = tuple[str, ...]

_MAX_LENGTH = 10_000
_MAX_DEPTH = 6

# `!` expands inside double quotes in an interactive shell. `~` expands after `=` and `:` too.
_PIECE = re.compile(
    r"""'(?P<single>[^']*)'"""
    r"""|"(?P<double>(?:[^"\\$`!]|\\[^\n!])*+)\""""
    r"""|\\(?P<escaped>[ -/:-@\[-`{-~])"""
    r"""|(?P<bare>(?:[\w@%+=:,./-]|[^\x00-\x7f]|(?<=\w)[~^])++|\{\}(?![^ \t\n]))"""
)
_WORD = re.compile(rf"(?!=[\w/.])(?:{_PIECE.pattern})++")
_REDIRECT = re.compile(r"(?:[12]?>&[12]|(?:[12&]?>>?|<) ?/dev/null)(?=[ \t\n;|]|&&|\Z)")
_BLANKS = re.compile(r"(?:[ \t]++(?:\\\n)?)*+")
_SEPARATOR = re.compile(r"(?:&&|\|\||[|;\n])[ \t\n]*+")

# Reserved words, and builtins that assign variables, evaluate their arguments, or change what later
# words mean. The last line is zsh's.
_NOT_PLAIN = re.compile(
    "if|then|else|elif|fi|case|esac|for|select|while|until|do|done|in|function|coproc"
    r"|export|declare|typeset|local|readonly|unset|let|read|readarray|mapfile|getopts|wait|\.|source|eval"
    "|exec|trap|alias|unalias|set|shopt|enable|hash|bind|fc|history|jobs|compgen|complete|pushd|popd"
    "|repeat|foreach|nocorrect|setopt|unsetopt|emulate|autoload|zmodload|integer|float|print|chdir"
)


def plain_commands(line: str) -> list[Argv] | None:
    """The exact words of each command in the line, or None unless all of it is understood."""
    found = read_words(line)
    if found is None or any(launched(argv) is None for argv in found):
        return None
    return found


def launched(argv: Argv, depth: int = 0) -> list[Argv] | None:
    """The commands that a wrapper starts, at any depth, or None unless all of them are understood."""
    if depth > _MAX_DEPTH or not _is_plain(argv) or (depth and argv[0] == "cd"):
        return None
    found: list[Argv] = []
    for launch in launches(argv):
        inner = [launch.argv] if launch.script is None else read_words(launch.script)
        if inner is None or launch.assigns or launch.folder is not None:
            return None
        # `uv run pytest` and `python -m pytest` count as one program, but must be plain inside too.
        counts = not is_runner(argv) and (launch.script is not None or code_of(argv) is None)
        for command in inner:
            deeper = launched(command, depth + 1)
            if deeper is None:
                return None
            found += [command, *deeper] if counts or launch.script is not None else deeper
    return found


def _is_plain(argv: Argv) -> bool:
    name = argv[0]
    if not name or name.startswith(("-", "%")) or ASSIGNMENT.match(name) or _NOT_PLAIN.fullmatch(name):
        return False
    if name in ("printf", "test", "["):
        # Their -v names a variable, and a subscript in that name runs its substitutions.
        assigns = name == "printf" and any(re.search(r"%[^a-zA-Z%]*[hlLjzt]*n", word) for word in argv[1:2])
        return not assigns and not any(word.startswith("-v") for word in argv)
    code = code_of(argv) if program(name) in SHELLS else None
    # A shell that reads its script from a pipe runs commands that are not in the line.
    return code is None or code.inline is not None or code.file is not None


def read_words(line: str) -> list[Argv] | None:
    """The words of each command in a line that fits the grammar, whatever the commands are."""
    if len(line) > _MAX_LENGTH or not line.replace("\n", "").replace("\t", "").isprintable():
        return None
    line = line.strip(" \t\n")
    found: list[Argv] = []
    position = 0
    while True:
        words, position = _command(line, position)
        if not words:
            return None
        found.append(words)
        if line[position:] in ("", ";"):
            return found
        separator = _SEPARATOR.match(line, position)
        if separator is None:
            return None
        position = separator.end()


def _command(line: str, position: int) -> tuple[Argv, int]:
    words: list[str] = []
    redirected = False
    while True:
        blanks = _BLANKS.match(line, position)
        start = blanks.end() if blanks else position
        if words and start == position:
            return tuple(words), start
        if match := _REDIRECT.match(line, start):
            redirected = True
        elif not redirected and (match := _WORD.match(line, start)):
            words.append(_PIECE.sub(_unquoted, match[0]))
        else:
            return tuple(words), start
        position = match.end()


def _unquoted(piece: re.Match[str]) -> str:
    if piece["double"] is not None:
        return re.sub(r'\\([$`"\\])', r"\1", piece["double"])
    return piece["single"] or piece["escaped"] or piece["bare"] or ""
