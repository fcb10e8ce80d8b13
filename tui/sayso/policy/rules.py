"""Which saved rules answer a call. Deny rules match generously, allow rules only beyond doubt."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

from sayso.policy.shell import Script, commands, launched, plain_commands
from sayso.policy.shell.options import program, subcommand
from sayso.policy.shell.strict import Argv, read_words
from sayso.policy.shell.words import shown
from sayso.policy.shell.wrappers import ASSIGNMENT, code_of, is_runner, is_wrapper

Effect = Literal["allow", "deny"]
Match = Literal["command", "prefix", "tool", "path"]

_DESCRIPTIONS = {
    "command": 'the command "{}"',
    "prefix": 'commands that start with "{}"',
    "tool": 'every use of the tool "{}"',
    "path": 'file tools on "{}"',
}
# Programs whose first argument picks what they do, so that their bare name would grant too much.
_HAS_SUBCOMMANDS = re.compile(
    "git|gh|glab|hg|jj|npm|pnpm|yarn|bun|deno|uv|pip3?|pipx|poetry|pdm|cargo|go|dotnet|mvn|gradlew?|make|just"
    "|bundle|rails|rake|composer|mix|swift|docker|podman|kubectl|helm|terraform|aws|gcloud|az|brew|apt"
    "|apt-get|systemctl|tmux|ruff|sayso"
)
# Subcommands that have subcommands of their own, or run what comes next.
_GROUP = re.compile(
    r"(npm|pnpm|yarn|bun|deno|composer) (run|run-script|task|x)|(gh|glab|aws|gcloud|az) .*|uv (pip|tool)"
    r"|(docker|podman) (compose|container|image|volume|network|system|run|exec)"
    r"|git (stash|remote|worktree|submodule|config|bisect)|go (mod|run|tool)"
)
# Programs that can do nearly anything, or harm, depending on arguments that a prefix would leave open.
_OPEN_ENDED = re.compile("[gm]?awk|sed|ssh|scp|rsync|curl|wget|nc|rm|mv|dd|chmod|chown|p?kill|killall|cd")


@dataclass(frozen=True)
class Rule:
    id: str
    effect: Effect
    match: Match
    pattern: str
    project: str | None = None
    session: str | None = None
    expires: float | None = None

    def describe(self) -> str:
        return f"{self.effect} {_DESCRIPTIONS[self.match].format(self.pattern)}"


@dataclass(frozen=True)
class Query:
    tool: str
    session: str
    cwd: str
    command: str | None
    paths: tuple[str, ...]
    risky: bool
    may_allow: bool  # False for requests that allow rules must never answer.


def decide(rules: Sequence[Rule], call: Query, now: float) -> tuple[Rule, ...]:
    """One deny rule, or the allow rules that together cover the call, or nothing."""
    live = [
        rule
        for rule in rules
        if rule.session in (None, call.session) and (rule.expires is None or now < rule.expires)
    ]
    script = Script((), complete=True)
    denials = [rule for rule in live if rule.effect == "deny"]
    if call.command is not None and any(rule.match in ("command", "prefix") for rule in denials):
        script = commands(call.command, call.cwd)
    for rule in denials:
        if _denies(rule, call, script):
            return (rule,)
    # In a line that was not read to its end, a deny rule may have been missed.
    if call.risky or not call.may_allow or not script.complete:
        return ()
    grants = [rule for rule in live if rule.effect == "allow" and _applies_in(rule, call.cwd)]
    return _allow_tool(grants, call) if call.command is None else _allow_line(grants, call, call.command)


def propose(call: Query) -> list[tuple[Match, str]]:
    """The choices for "always allow", narrowest first. Each would allow this very call."""
    choices: list[tuple[Match, str]] = []
    if call.command is not None:
        choices.append(("command", call.command.strip()))
        if (line := plain_commands(call.command)) and (prefix := _prefix(line[0])):
            choices.append(("prefix", shlex.join(prefix)))
    elif not call.paths:
        choices.append(("tool", call.tool))
    elif all(path.startswith("/") for path in call.paths):
        folder = posixpath.commonpath([posixpath.dirname(path) for path in call.paths])
        # A folder above the project is too much to offer, and `*` in a name would act as a glob.
        above = folder != call.cwd and _within(call.cwd, folder)
        paths = [call.paths[0]] if above or folder == "/" else [call.paths[0], folder]
        choices += [("path", path) for path in paths if not re.search(r"[*?]", path)]
    return [choice for choice in choices if _would_allow(*choice, call)]


def check(match: Match, pattern: str, effect: Effect) -> None:
    """Raise ValueError for a rule that is empty or could never match."""
    if not pattern.strip():
        raise ValueError(f"the {match} is empty")
    if "\0" in pattern or re.search("[\ud800-\udfff]", pattern):
        raise ValueError(f"the {match} holds a character that is not text")
    odd = next((c for c in pattern if not c.isprintable() and c not in "\t\n"), None)
    if odd and (match in ("prefix", "tool") or (match, effect) == ("command", "allow")):
        raise ValueError(f"the {match} holds the invisible character U+{ord(odd):04X}")
    if match == "path":
        if not pattern.startswith("/") or ".." in pattern.split("/"):
            raise ValueError('a path must be absolute, without ".."; for any folder, start it with "/**/"')
    elif match == "tool":
        if pattern != pattern.strip() or "*" in pattern:
            raise ValueError("a tool is matched by its exact name, with no wildcard and no space around it")
    elif match == "prefix" and _words(pattern) is None:
        raise ValueError(
            'a prefix is the first words of one command, such as "git status", with no wildcard, operator, '
            "variable or redirection"
        )
    elif effect == "allow" and plain_commands(pattern) is None:
        raise ValueError(
            "allow rules never match a command with a substitution, wildcard, variable, redirection into a "
            "file, or shell syntax beyond plain words joined by &&, ||, | and ;"
        )


def _would_allow(match: Match, pattern: str, call: Query) -> bool:
    try:
        check(match, pattern, "allow")
    except ValueError:
        return False
    return bool(decide([Rule("", "allow", match, pattern)], call, 0))


def _denies(rule: Rule, call: Query, script: Script) -> bool:
    here = _applies_in(rule, call.cwd)
    if rule.match == "tool":
        return here and rule.pattern == call.tool
    if rule.match == "path":
        return here and any(_path_matches(rule.pattern, path) for path in call.paths)
    if call.command is None:
        return False
    if here and call.command.strip() == rule.pattern.strip():
        return True
    words = _words(rule.pattern)
    if words is None:
        return False
    for command in script.commands:
        # A line that enters the rule's project is subject to it too.
        if command.name == program(words[0]) and (here or _applies_in(rule, command.cwd)):
            argv = tuple(map(shown, command.argv))
            length = len(words) - 1 if rule.match == "prefix" else None
            if words[1:] in (argv[1:][:length], subcommand(argv)[:length]):
                return True
    return False


def _allow_tool(grants: list[Rule], call: Query) -> tuple[Rule, ...]:
    for rule in grants:
        if rule.match == "tool" and rule.pattern == call.tool:
            return (rule,)
    used = []
    for path in call.paths:
        found = next((r for r in grants if r.match == "path" and _path_matches(r.pattern, path)), None)
        if found is None:
            return ()
        used.append(found)
    return tuple(dict.fromkeys(used))


def _allow_line(grants: list[Rule], call: Query, text: str) -> tuple[Rule, ...]:
    line = plain_commands(text)
    if line is None:
        return ()
    patterns: list[tuple[Rule, Argv]] = []
    for rule in grants:
        if rule.match == "tool" and rule.pattern == call.tool:
            patterns.append((rule, ()))
        elif rule.match == "command" and rule.pattern.strip() == text.strip():
            return (rule,)
        elif rule.match in ("command", "prefix") and (words := _words(rule.pattern)):
            patterns.append((rule, words))
    used = []
    folders: set[str | None] = {call.cwd}  # A `cd` may fail, so the line may be in any of these.
    for argv in line:
        pending = [argv, *(launched(argv) or [])]
        while pending:
            command = pending.pop(0)
            covering = [(rule, words) for rule, words in patterns if _covers(rule, words, command)]
            if not covering:
                return ()
            rule, words = covering[0]
            used.append(rule)
            # What the rule itself spells out, as `timeout 60 npm test` does, needs no second rule.
            for inner, named in zip(launched(command) or [], (words and launched(words)) or [], strict=False):
                if inner[: len(named)] == named and inner in pending:
                    pending.remove(inner)
        if argv[0] == "cd":
            folders |= {_destination(argv, folder) for folder in folders} if len(folders) < 64 else {None}
            patterns = [p for p in patterns if all(_applies_in(p[0], folder) for folder in folders)]
    return tuple(dict.fromkeys(used))


def _covers(rule: Rule, words: Argv, argv: Argv) -> bool:
    return argv == words if rule.match == "command" else argv[: len(words)] == words


def _destination(argv: Argv, folder: str | None) -> str | None:
    if folder is None or len(argv) != 2 or argv[1].startswith(("-", "+")):
        return None
    return posixpath.normpath(posixpath.join(folder, argv[1]))


def _prefix(argv: Argv) -> Argv:
    """The words that say what a command does, or none if no prefix is narrow enough to offer."""
    name = program(argv[0])
    if is_wrapper(name) or _OPEN_ENDED.fullmatch(name):
        return ()
    if is_runner(argv):
        start = 2 if _HAS_SUBCOMMANDS.fullmatch(name) or name == "pipenv" else 1
        inner = _prefix(argv[start:]) if argv[start:] and not argv[start].startswith("-") else ()
        return (*argv[:start], *inner) if inner and not argv[1].startswith("-") else ()
    if _HAS_SUBCOMMANDS.fullmatch(name):
        length = 3 if _GROUP.fullmatch(" ".join([name, *argv[1:2]])) else 2
    elif code_of(argv) is None:
        length = 1
    elif argv[1:2] == ("-m",) and argv[2:]:
        return (*argv[:2], *inner) if (inner := _prefix(argv[2:])) else ()
    else:
        length = 2
    words = argv[:length]
    return words if len(words) == length and not any(word.startswith("-") for word in words) else ()


def _words(pattern: str) -> Argv | None:
    line = read_words(pattern)
    return line[0] if line and len(line) == 1 and not ASSIGNMENT.match(line[0][0]) else None


def _applies_in(rule: Rule, folder: str | None) -> bool:
    return rule.project is None or (folder is not None and _within(folder, rule.project))


def _within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(folder.rstrip("/") + "/")


def _path_matches(pattern: str, path: str) -> bool:
    """Whether the pattern names the path or a folder above it. Brackets are literal, as in `[id].tsx`."""
    if not path.startswith("/"):
        return False
    parts = posixpath.normpath(path).split("/")
    reached = {1}
    for glob in pattern.split("/"):
        if glob == "**":
            reached = set(range(min(reached), len(parts) + 1))
        elif glob not in ("", "."):
            glob = glob.replace("[", "[[]")
            reached = {i + 1 for i in reached if i < len(parts) and fnmatchcase(parts[i], glob)}
        if not reached:
            return False
    return True
