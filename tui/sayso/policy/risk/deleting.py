"""Commands that delete or empty local files."""

from sayso.core.risk_label import Risk
from sayso.policy.risk.files import find_roots
from sayso.policy.risk.model import excerpt
from sayso.policy.risk.paths import PathChecker
from sayso.policy.shell.model import UNKNOWN, ShellCommand, absolute_path
from sayso.policy.shell.options import ParsedArguments, parse_arguments

_MAX_ROUTINE_TARGETS = 50
_MADE_BY_MKTEMP = (f"{UNKNOWN}$(mktemp", f"{UNKNOWN}`mktemp")


def deletion_risk(command: ShellCommand, checker: PathChecker) -> Risk | None:
    match command.name:
        case "rm" | "grm":
            return _rm_risk(command, checker)
        case "find":
            return _find_risk(command, checker)
        case "rsync":
            return _rsync_risk(command)
        case "truncate":
            return _truncate_risk(command, checker)
    return None


def _rm_risk(command: ShellCommand, checker: PathChecker) -> Risk | None:
    words = command.argv[1:]
    arguments = parse_arguments(words)
    options = [word for word in words if word.startswith("-")]
    quoted = excerpt(command.name, *options)

    parent = command.parent.name if command.parent else ""
    parent_gives_targets = parent in ("find", "fd", "xargs")
    if parent_gives_targets:
        targets = f"what {parent} gives it"
    elif _are_temporary(arguments.operands, command, checker):
        return None
    else:
        targets = excerpt(*arguments.operands) or "its arguments"

    if arguments.has("-r -R") or _has_long_option(arguments, "--recursive"):
        return Risk("delete", f"{quoted} deletes {targets} and all in it")
    if parent_gives_targets or arguments.has("-f") or _has_long_option(arguments, "--force"):
        return Risk("delete", f"{quoted} deletes {targets} without asking")
    return None


def _has_long_option(arguments: ParsedArguments, full_name: str) -> bool:
    # GNU programs take any unambiguous start of a long option.
    return any(len(name) > len("--") and full_name.startswith(name) for name, _ in arguments.options)


def _find_risk(command: ShellCommand, checker: PathChecker) -> Risk | None:
    roots = tuple(find_roots(command))
    if "-delete" not in command.argv[1:] or _are_temporary(roots, command, checker):
        return None
    return Risk("delete", f"find -delete deletes every match under {excerpt(*roots)}")


def _rsync_risk(command: ShellCommand) -> Risk | None:
    arguments = parse_arguments(command.argv[1:])
    if arguments.has("-n --dry-run"):
        return None
    for name, _ in arguments.options:
        if name.startswith("--del") and name != "--delay-updates":
            return Risk("delete", "rsync --delete deletes what the source does not have")
    return None


def _truncate_risk(command: ShellCommand, checker: PathChecker) -> Risk | None:
    arguments = parse_arguments(command.argv[1:], "-s -r --size --reference")
    only_grows = any(size.startswith(("+", ">")) for size in arguments.values("-s --size"))
    if only_grows or not arguments.operands or _are_temporary(arguments.operands, command, checker):
        return None
    return Risk("delete", f"truncate cuts off what {excerpt(*arguments.operands)} holds")


def _are_temporary(words: tuple[str, ...], command: ShellCommand, checker: PathChecker) -> bool:
    """To delete those is routine."""
    if not 0 < len(words) <= _MAX_ROUTINE_TARGETS:
        return False
    return all(_is_temporary(word, command, checker) for word in words)


def _is_temporary(word: str, command: ShellCommand, checker: PathChecker) -> bool:
    if ".." in word:  # also within braces
        return False
    if word.startswith(_MADE_BY_MKTEMP):
        return word.count(UNKNOWN) == 1
    # An empty variable would leave the folder above it.
    path = None if f"/{UNKNOWN}" in word else absolute_path(word, command.cwd)
    return path is not None and checker.is_throwaway(path)
