"""A command's words, read as its program reads them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from sayso.policy.programs.model import Action, Program, Role
from sayso.policy.programs.table import find_program

_UNKNOWN_PROGRAM = Program()
_UNKNOWN_ACTION = Action()
_TOOL_ACTION = Action(operands="command")
_WITHOUT_VALUE = (Role.FLAG, Role.SWITCH)
_WITH_VALUE = (
    *(Role.TEXT, Role.PATTERN, Role.NAMED, Role.READS, Role.WRITES, Role.FOLDER),
    *(Role.RUNS, Role.ELSEWHERE, Role.SETTING),
)
_OFF = ("false", "null")
_MAX_ACTION_WORDS = 6
_MAX_ACTION_WORD_LENGTH = 80
_MAX_CLUSTER_LETTERS = 12


class Argument(NamedTuple):
    """An action's word, an operand, or an option with its value."""

    role: Role
    name: str  # an option's, with its dashes
    value: str
    position: int  # of its last word in the command
    words: tuple[str, ...]  # as it would be written alone


@dataclass(frozen=True)
class Invocation:
    """One command. A program or action that the table lacks has an empty entry."""

    name: str
    program: Program
    action: Action
    words: tuple[str, ...]
    arguments: tuple[Argument, ...]
    command: tuple[str, ...] = ()  # what it runs, if its operands are a command

    @property
    def is_known(self) -> bool:
        return self.program is not _UNKNOWN_PROGRAM and self.action is not _UNKNOWN_ACTION

    def with_role(self, role: Role) -> list[str]:
        return [argument.value for argument in self.arguments if argument.role is role]

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [argument.value for argument in self.arguments if argument.name in wanted]

    def has(self, names: str) -> bool:
        return bool(self.values(names))


def read_invocation(name: str, words: Sequence[str]) -> Invocation:
    """`words` follow the program's name."""
    program = find_program(name) or _UNKNOWN_PROGRAM
    key, positions = _find_action(name, program, words)
    action = _action(program, key, has_action_words=bool(positions))
    if key is None and positions and words[positions[0]] in program.tools.split():
        action = _TOOL_ACTION
        positions = []

    leading_options, options = _options_around_action(name, program, key)
    arguments: list[Argument] = []
    position = 0
    are_options_over = False
    while position < len(words):
        word = words[position]
        if position in positions:
            arguments.append(Argument(Role.ACTION, "", word, position, (word,)))
        elif word == "--" and not are_options_over:
            arguments.append(Argument(Role.DASHES, "", word, position, (word,)))
            are_options_over = not action.forwards
            options = _without_folders(options)  # the tool behind it has its own `-C`
        elif _is_option(word) and not are_options_over:
            is_before_action = bool(positions) and position < positions[0]
            known = leading_options if is_before_action else options
            found = _read_option(words, position, known, program.clusters)
            arguments += (_opened_if_listed(option, action) for option in found)
        elif action.operands == "command":
            return Invocation(name, program, action, tuple(words), tuple(arguments), tuple(words[position:]))
        else:
            arguments.append(Argument(Role.OPERAND, "", word, position, (word,)))
        position = arguments[-1].position + 1
    return Invocation(name, program, action, tuple(words), tuple(arguments))


def _options_around_action(
    name: str, program: Program, key: str | None
) -> tuple[dict[str, Role], dict[str, Role]]:
    """Those before the action, where only the program's own mean anything, and those after it."""
    options = _options(name, key)
    leading = {option: options[option] for option in _options(name, None)}
    if not program.folder_leads:
        return leading, options
    return leading | dict.fromkeys(program.folder.split(), Role.FOLDER), _without_folders(options)


def _without_folders(options: dict[str, Role]) -> dict[str, Role]:
    return {option: role for option, role in options.items() if role is not Role.FOLDER}


def _opened_if_listed(option: Argument, action: Action) -> Argument:
    if option.value in action.choices.get(option.name, "").split():
        return option._replace(role=Role.TEXT)
    return option


def _action(program: Program, key: str | None, *, has_action_words: bool) -> Action:
    if key is not None:
        return program.actions[key]
    return _UNKNOWN_ACTION if has_action_words else program


def _find_action(name: str, program: Program, words: Sequence[str]) -> tuple[str | None, list[int]]:
    """The key that takes the most words, and where those are. Of equals, the first in the table wins."""
    if not program.actions and not program.words:
        return None, []
    positions = _operand_positions(name, program, words)
    for count in range(len(positions), 0, -1):
        operands = [words[position] for position in positions[:count]]
        if any(len(word) > _MAX_ACTION_WORD_LENGTH or " " in word for word in operands):
            continue
        for key, action in program.actions.items():
            # What is harmless for `mvn test` need not be for a goal that follows it.
            if action.operands == "actions" and count < len(positions):
                continue
            if _key_pattern(key).fullmatch(" ".join(operands)):
                return key, positions[:count]
    return None, positions[: program.words]


def _operand_positions(name: str, program: Program, words: Sequence[str]) -> list[int]:
    """Where the first words are that could name an action."""
    positions: list[int] = []
    position = 0
    while position < len(words) and len(positions) < _MAX_ACTION_WORDS and words[position] != "--":
        word = words[position]
        if _is_option(word) and not _ends_action(program, [*(words[each] for each in positions), word]):
            option = _read_option(words, position, _options(name, None), program.clusters)[-1]
            may_take_next_word = option.role is Role.UNKNOWN and not option.value
            if positions and may_take_next_word and program.operands != "actions":
                break
            position = option.position
        else:
            positions.append(position)
        position += 1
    return positions


def _ends_action(program: Program, words: Sequence[str]) -> bool:
    """Whether the last word, an option, is spelled out in an action's key, as in `git tag --list`."""
    keys = (key for key in program.actions if key.rpartition(" ")[2].startswith("-"))
    return any(_key_pattern(key).fullmatch(" ".join(words)) for key in keys)


@cache
def _key_pattern(key: str) -> re.Pattern[str]:
    parts = []
    for word in key.split():
        if word == "**":
            parts.append(r"\S+(?: \S+)*")
        else:
            choices = (re.escape(choice).replace(r"\*", r"\S*") for choice in word.split("|"))
            parts.append(f"(?:{'|'.join(choices)})")
    return re.compile(" ".join(parts))


def _options(name: str, key: str | None) -> dict[str, Role]:
    return _known_options(name, key) if find_program(name) else {}


@cache
def _known_options(name: str, key: str | None) -> dict[str, Role]:
    program = find_program(name) or _UNKNOWN_PROGRAM
    entries = [program] if key is None else [program, program.actions[key]]
    return {
        option: role
        for entry in entries
        for role in (*_WITHOUT_VALUE, *_WITH_VALUE)
        for option in getattr(entry, role.value).split()
    }


def _is_option(word: str) -> bool:
    return word.startswith("-") and word != "-"


def _read_option(
    words: Sequence[str], position: int, options: dict[str, Role], has_clusters: bool
) -> list[Argument]:
    word = words[position]
    name, equals, value = word.partition("=")
    if word[1:].isdecimal() and name not in options:
        return [Argument(options.get("-#", Role.UNKNOWN), "-#", word[1:], position, (word,))]
    if has_clusters and not word.startswith("--") and (len(name) == 2 or name not in options):
        return _read_cluster(words, position, options)
    role = options.get(name, Role.UNKNOWN)
    # `tsc --noEmit false` writes files.
    is_turned_off = role is Role.SWITCH and not has_clusters and _next_word(words, position) in _OFF
    if (role in _WITH_VALUE or is_turned_off) and not equals:
        return [_with_next_word(role, name, words, position)]
    return [Argument(role, name, value, position, (word,))]


def _read_cluster(words: Sequence[str], position: int, options: dict[str, Role]) -> list[Argument]:
    """`-rn`, `-n5` and `-am TEXT`. The letters after an unknown one stay with it, as its value."""
    letters = words[position][1:]
    arguments: list[Argument] = []
    for index, letter in enumerate(letters):
        name = f"-{letter}"
        rest = letters[index + 1 :]
        role = options.get(name, Role.UNKNOWN) if index < _MAX_CLUSTER_LETTERS else Role.UNKNOWN
        if role in _WITH_VALUE and not rest:
            return [*arguments, _with_next_word(role, name, words, position)]
        if role not in _WITHOUT_VALUE or rest.isdecimal():
            return [*arguments, Argument(role, name, rest, position, (name + rest,))]
        arguments.append(Argument(role, name, "", position, (name,)))
    return arguments


def _next_word(words: Sequence[str], position: int) -> str:
    return words[position + 1] if position + 1 < len(words) else ""


def _with_next_word(role: Role, name: str, words: Sequence[str], position: int) -> Argument:
    if position + 1 == len(words):
        return Argument(Role.UNKNOWN, name, "", position, (name,))
    value = words[position + 1]
    return Argument(role, name, value, position + 1, (name, value))
