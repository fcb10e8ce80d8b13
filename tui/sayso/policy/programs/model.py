"""One entry of the table of programs. docs/programs.md explains how to write one."""

from enum import Enum
from typing import Literal

import msgspec


class Role(Enum):
    """What a word is to its program. An option's role has the name of the key that lists it."""

    ACTION = "action"
    OPERAND = "operand"
    DASHES = "dashes"  # the `--` that ends options
    FLAG = "flags"
    TEXT = "text"
    PATTERN = "patterns"
    NAMED = "named"
    READS = "reads"
    WRITES = "writes"
    FOLDER = "folder"
    RUNS = "runs"
    ELSEWHERE = "elsewhere"
    SWITCH = "switches"
    SETTING = "settings"
    UNKNOWN = "unknown"


Operands = Literal[
    "fixed",
    "actions",
    "paths",
    "changed",
    "temporary",
    "pattern",
    "text",
    "command",
    "urls",
    "refs",
    "topics",
]


class Label(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The risk label that an action gets."""

    label: str
    effect: str  # follows the command's words in a sentence
    when: str = ""  # only with one of these options. `--replicas=0` asks for a value too, and `*` is any text
    unless: str = ""  # written as `when` is
    operands: str = ""  # only with one of these among the operands. `*` is any text


class Action(msgspec.Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """One thing that a program does. Each set of options is one string with spaces."""

    # Options that rules leave open.
    flags: str = ""  # harmless, with no value unless it is attached. `-#` stands for `-20`
    text: str = ""  # harmless, whatever their value is
    patterns: str = ""  # as `text`, and they take the place of the first operand
    named: str = ""  # as `text`, but a rule shows the option's name: `git checkout -b`
    reads: str = ""  # their value is a file that is read as data
    writes: str = ""  # their value is a file or folder that is written
    folder: str = ""  # their value is the folder that the program works in
    # Options that a rule must show, as it must all that are not listed.
    runs: str = ""  # their value is a program, code, or settings that can name either
    elsewhere: str = ""  # their value is another project, remote, cluster or account
    settings: str = ""  # any other with a value
    switches: str = ""  # any other with no value
    # For options that a rule must show, the values that are harmless all the same.
    choices: dict[str, str] = {}

    operands: Operands = "fixed"
    max_operands: int | None = None  # with more, only an exact rule covers it
    forwards: bool = False  # what follows `--` is options again, for the tool behind it
    takes_input: bool = False  # its standard input is only data
    sets: str = ""  # the named set that it is in
    risks: tuple[Label, ...] = ()

    @property
    def is_file_tool(self) -> bool:
        """It is in a set for files, so which files it names decides which set covers it."""
        return self.sets in ("read", "temp-changes")


class Program(Action, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """Its options hold for all its actions. The rest holds where it is given no action."""

    names: str = ""  # other names for it
    words: int = 0  # how many words name an action that is not listed
    clusters: bool = True  # `-ab` is `-a -b`. If not, `-ab` is one name, as it is to Go and Java
    folder_leads: bool = False  # after the action, its `folder` options mean something else
    tools: str = ""  # programs that it runs when their name stands in an action's place
    # A key is an action's words. `a|b` is either, `*` is any text in a word, and `**` is one or more words.
    actions: dict[str, Action] = {}
