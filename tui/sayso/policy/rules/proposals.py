"""The rules to offer when the user picks "always allow"."""

import posixpath
import re
import shlex

from sayso.policy.paths import is_within
from sayso.policy.rules.decision import decide
from sayso.policy.rules.model import Match, Query, Rule
from sayso.policy.rules.validation import check
from sayso.policy.shell.model import Argv
from sayso.policy.shell.options import program_name
from sayso.policy.shell.parser import MAX_LENGTH
from sayso.policy.shell.strict import plain_commands
from sayso.policy.shell.wrappers import code_source, is_runner, is_wrapper

Proposal = tuple[Match, str]

# Programs whose first argument picks what they do, so that their bare name would grant too much.
_HAS_SUBCOMMANDS = re.compile(
    "git|gh|glab|hg|jj|npm|pnpm|yarn|bun|deno|uv|pip3?|pipx|poetry|pdm|cargo|go|dotnet|mvn|gradlew?|make|just"
    "|bundle|rails|rake|composer|mix|swift|docker|podman|kubectl|helm|terraform|aws|gcloud|az|brew|apt"
    "|apt-get|systemctl|tmux|ruff|sayso"
)
# Subcommands that have subcommands of their own, or run what comes next.
_TAKES_THIRD_WORD = re.compile(
    r"(npm|pnpm|yarn|bun|deno|composer) (run|run-script|task|x)|(gh|glab|aws|gcloud|az) .*|uv (pip|tool)"
    r"|(docker|podman) (compose|container|image|volume|network|system|run|exec)"
    r"|git (stash|remote|worktree|submodule|config|bisect)|go (mod|run|tool)"
)
# Programs that can do nearly anything, or harm, depending on arguments that a prefix would leave open.
_OPEN_ENDED = re.compile("[gm]?awk|sed|ssh|scp|rsync|curl|wget|nc|rm|mv|dd|chmod|chown|p?kill|killall|cd")


def propose(call: Query) -> list[Proposal]:
    """The match and pattern of each rule to offer, narrowest first. Each would allow this very call."""
    if call.command is not None:
        proposals = _command_proposals(call.command)
    elif call.paths:
        proposals = _path_proposals(call.paths, call.cwd)
    else:
        proposals = [("tool", call.tool)]
    return [(match, pattern) for match, pattern in proposals if _would_allow(match, pattern, call)]


def _would_allow(match: Match, pattern: str, call: Query) -> bool:
    try:
        check(match, pattern, "allow")
    except ValueError:
        return False
    rule = Rule(id="", effect="allow", match=match, pattern=pattern)
    return bool(decide([rule], call, now=0))


def _path_proposals(paths: tuple[str, ...], cwd: str) -> list[Proposal]:
    if not all(path.startswith("/") for path in paths):
        return []
    patterns = [paths[0]]
    folder = posixpath.commonpath([posixpath.dirname(path) for path in paths])
    # A folder above the project is too much to offer.
    is_above_project = folder != cwd and is_within(cwd, folder)
    if not is_above_project and folder != "/":
        patterns.append(folder)
    # A `*` or `?` in a name would act as a glob.
    return [("path", pattern) for pattern in patterns if not re.search(r"[*?]", pattern)]


def _command_proposals(line: str) -> list[Proposal]:
    if len(line) > MAX_LENGTH:
        return []  # no rule allows it, and finding that out would take long
    proposals: list[Proposal] = [("command", line.strip())]
    commands = plain_commands(line)
    prefix = _prefix(commands[0]) if commands else ()
    if prefix:
        proposals.append(("prefix", shlex.join(prefix)))
    return proposals


def _prefix(argv: Argv) -> Argv:
    """The words that say what a command does, or none if no prefix is narrow enough to offer."""
    name = program_name(argv[0])
    if is_wrapper(name) or _OPEN_ENDED.fullmatch(name):
        return ()
    if is_runner(argv):
        return _runner_prefix(name, argv)
    if _HAS_SUBCOMMANDS.fullmatch(name):
        subcommand = " ".join([name, *argv[1:2]])
        if _TAKES_THIRD_WORD.fullmatch(subcommand):
            return _first_words(argv, 3)
        return _first_words(argv, 2)
    if code_source(argv) is None:
        return _first_words(argv, 1)
    # An interpreter is offered only together with its module or its script.
    if len(argv) > 2 and argv[1] == "-m":
        return _nested_prefix(argv[:2], argv[2:])
    return _first_words(argv, 2)


def _runner_prefix(name: str, argv: Argv) -> Argv:
    has_subcommand = _HAS_SUBCOMMANDS.fullmatch(name) or name == "pipenv"
    length = 2 if has_subcommand else 1  # `uv run`, or `npx`
    runner = argv[:length]
    command = argv[length:]
    if not command or _has_option((*runner[1:], command[0])):
        return ()
    return _nested_prefix(runner, command)


def _nested_prefix(launcher: Argv, command: Argv) -> Argv:
    prefix = _prefix(command)
    if not prefix:
        return ()
    return launcher + prefix


def _first_words(argv: Argv, count: int) -> Argv:
    """That many words, or none if there are fewer or one of them is an option."""
    words = argv[:count]
    if len(words) < count or _has_option(words):
        return ()
    return words


def _has_option(words: Argv) -> bool:
    return any(word.startswith("-") for word in words)
