"""The commands of a line in the basic grammar, and what their wrappers start, where that is beyond doubt."""

import re

from sayso.core.shells import SHELLS
from sayso.policy.shell.grammar import NotUnderstood, parse_line
from sayso.policy.shell.model import Argv
from sayso.policy.shell.options import program_name
from sayso.policy.shell.wrappers import ASSIGNMENT, Launch, code_source, direct_launches, is_runner

_MAX_DEPTH = 6

# Reserved words, and builtins that assign variables, evaluate their arguments, or change what later
# words mean. The last line is zsh's.
_SPECIAL_COMMANDS = re.compile(
    "!|if|then|else|elif|fi|case|esac|for|select|while|until|do|done|in|function|coproc"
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
    if name == "printf" and _PRINTF_STORE.search(_printf_format(argv)):
        return False
    if name in ("printf", "test", "["):
        # Their -v names a variable, and a subscript in that name runs its substitutions.
        return not any(word.startswith("-v") for word in argv)
    return not _is_shell_reading_stdin(argv)


def _printf_format(argv: Argv) -> str:
    return next((word for word in argv[1:] if word != "--"), "")


def _is_shell_reading_stdin(argv: Argv) -> bool:
    """Such a shell runs commands that are not in the line."""
    if program_name(argv[0]) not in SHELLS:
        return False
    code = code_source(argv)
    return code is not None and code.inline is None and code.file is None


def split_line(line: str) -> list[Argv] | None:
    """The words of each command in a line that fits the basic grammar, whatever the commands are."""
    try:
        parsed = parse_line(line)
    except NotUnderstood:
        return None
    if not parsed.is_basic:
        return None
    return [tuple(word.text for word in command.words) for command in parsed.commands]
