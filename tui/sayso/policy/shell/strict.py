"""The few forms of shell that allow rules may answer. Whatever is not listed here is refused.

    line     = command { ("&&" | "||" | "|" | ";" | newline) command }
    command  = word { word } { "2>&1" | ">&2" | ">/dev/null" | "</dev/null" ... }
    word     = plain characters, '...', "..." without expansions, and backslash-escaped punctuation

bash, zsh and dash agree on what such a line runs, and no word in it depends on files or variables.
"""

import re

from sayso.core.shells import SHELLS
from sayso.policy.shell.model import Argv
from sayso.policy.shell.options import program_name
from sayso.policy.shell.wrappers import ASSIGNMENT, Launch, code_source, direct_launches, is_runner

_MAX_LENGTH = 10_000
_MAX_DEPTH = 6

# `!` expands inside double quotes in an interactive shell. `~` expands after `=` and `:` too.
_WORD_PART = re.compile(
    r"""'(?P<single>[^']*)'"""
    r"""|"(?P<double>(?:[^"\\$`!]|\\[^\n!])*+)\""""
    r"""|\\(?P<escaped>[ -/:-@\[-`{-~])"""
    r"""|(?P<bare>(?:[\w@%+=:,./-]|[^\x00-\x7f]|(?<=\w)[~^])++|\{\}(?![^ \t\n]))"""
)
# zsh expands a word like `=ls` to the path of that program.
_WORD = re.compile(rf"(?!=[\w/.])(?:{_WORD_PART.pattern})++")
_REDIRECT = re.compile(r"(?:[12]?>&[12]|(?:[12&]?>>?|<) ?/dev/null)(?=[ \t\n;|]|&&|\Z)")
_BLANKS = re.compile(r"(?:[ \t]++(?:\\\n)?)*+")
_SEPARATOR = re.compile(r"(?:&&|\|\||[|;\n])[ \t\n]*+")

# Reserved words, and builtins that assign variables, evaluate their arguments, or change what later
# words mean. The last line is zsh's.
_SPECIAL_COMMANDS = re.compile(
    "if|then|else|elif|fi|case|esac|for|select|while|until|do|done|in|function|coproc"
    r"|export|declare|typeset|local|readonly|unset|let|read|readarray|mapfile|getopts|wait|\.|source|eval"
    "|exec|trap|alias|unalias|set|shopt|enable|hash|bind|fc|history|jobs|compgen|complete|pushd|popd"
    "|repeat|foreach|nocorrect|setopt|unsetopt|emulate|autoload|zmodload|integer|float|print|chdir"
)
# printf's `%n` stores a count in a variable.
_PRINTF_STORE = re.compile(r"%[^a-zA-Z%]*[hlLjzt]*n")


def plain_commands(line: str) -> list[Argv] | None:
    """The exact words of each command in the line, or None unless all of it is understood."""
    commands = split_line(line)
    if commands is None or any(wrapped_commands(argv) is None for argv in commands):
        return None
    return commands


def wrapped_commands(argv: Argv, depth: int = 0) -> list[Argv] | None:
    """The commands that a wrapper starts, at any depth, or None unless all of them are understood."""
    is_wrapped_cd = depth > 0 and argv[0] == "cd"
    if depth > _MAX_DEPTH or is_wrapped_cd or not _is_plain(argv):
        return None
    found: list[Argv] = []
    for launch in direct_launches(argv):
        commands = [launch.argv] if launch.script is None else split_line(launch.script)
        if commands is None or launch.sets_variables or launch.folder is not None:
            return None
        for command in commands:
            nested = wrapped_commands(command, depth + 1)
            if nested is None:
                return None
            if not _counts_as_one_program(argv, launch):
                found.append(command)
            found.extend(nested)
    return found


def _counts_as_one_program(argv: Argv, launch: Launch) -> bool:
    """True of `uv run pytest` and `python -m pytest`. What they start must still be plain."""
    if launch.script is not None:
        return False
    return is_runner(argv) or code_source(argv) is not None


def _is_plain(argv: Argv) -> bool:
    name = argv[0]
    if not name or name.startswith(("-", "%")):
        return False
    if ASSIGNMENT.match(name) or _SPECIAL_COMMANDS.fullmatch(name):
        return False
    if name == "printf" and len(argv) > 1 and _PRINTF_STORE.search(argv[1]):
        return False
    if name in ("printf", "test", "["):
        # Their -v names a variable, and a subscript in that name runs its substitutions.
        return not any(word.startswith("-v") for word in argv)
    return not _is_shell_reading_stdin(argv)


def _is_shell_reading_stdin(argv: Argv) -> bool:
    """Such a shell runs commands that are not in the line."""
    if program_name(argv[0]) not in SHELLS:
        return False
    code = code_source(argv)
    return code is not None and code.inline is None and code.file is None


def split_line(line: str) -> list[Argv] | None:
    """The words of each command in a line that fits the grammar, whatever the commands are."""
    if len(line) > _MAX_LENGTH:
        return None
    if not line.replace("\n", "").replace("\t", "").isprintable():
        return None
    line = line.strip(" \t\n")
    commands: list[Argv] = []
    position = 0
    while True:
        argv, position = _read_command(line, position)
        if not argv:
            return None
        commands.append(argv)
        if line[position:] in ("", ";"):
            return commands
        separator = _SEPARATOR.match(line, position)
        if separator is None:
            return None
        position = separator.end()


def _read_command(line: str, position: int) -> tuple[Argv, int]:
    """The words of the command at `position`, and where reading stopped."""
    words: list[str] = []
    redirected = False
    while True:
        blanks = _BLANKS.match(line, position)
        start = blanks.end() if blanks else position
        if words and start == position:  # Only a blank can lead to more of the same command.
            break
        if redirect := _REDIRECT.match(line, start):
            redirected = True
            position = redirect.end()
            continue
        word = _WORD.match(line, start)
        if word is None or redirected:
            break
        words.append(_WORD_PART.sub(_unquote, word[0]))
        position = word.end()
    return tuple(words), start


def _unquote(part: re.Match[str]) -> str:
    if part["double"] is not None:
        return re.sub(r'\\([$`"\\])', r"\1", part["double"])
    return part["single"] or part["escaped"] or part["bare"] or ""
