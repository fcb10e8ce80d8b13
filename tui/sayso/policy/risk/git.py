"""git commands that lose work, here or on a remote, or reach beyond the repository."""

import re

from sayso.core.risk_label import Risk
from sayso.policy.risk.model import excerpt
from sayso.policy.shell.model import ShellCommand
from sayso.policy.shell.options import ParsedArguments, parse_arguments, subcommand_words

# Subcommand: (the options that make it lose work, what is lost).
_DESTRUCTIVE_OPTIONS = {
    "reset": ("--hard --merge", "uncommitted changes"),
    "clean": ("-f --force", "untracked files"),
    "checkout": ("-f --force -p --patch", "uncommitted changes"),
    "switch": ("-f --force --discard-changes", "uncommitted changes"),
    "rm": ("-f --force", "uncommitted changes"),
    "read-tree": ("--reset", "uncommitted changes"),
    "checkout-index": ("-f --force", "uncommitted changes"),
    "branch": ("-D -C", "a branch, merged or not"),
    "update-ref": ("-d", "a ref"),
    "tag": ("-d --delete -f --force", "a tag"),
    "rebase": ("--skip", "the commit that is being applied"),
    "gc": ("--prune", "unreachable commits"),
}
# (Subcommand, its first operand): what is lost.
_DESTRUCTIVE_ACTIONS = {
    ("stash", "drop"): "stashed changes",
    ("stash", "clear"): "all stashed changes",
    ("reflog", "expire"): "the record of earlier commits",
    ("reflog", "delete"): "the record of earlier commits",
    ("reflog", "drop"): "the record of earlier commits",
}
_PROGRAM_KEY = re.compile(
    r"core\.(hookspath|fsmonitor|editor|pager|sshcommand|askpass)|(alias|pager|filter|include(if)?|hook)\..+"
    r"|.+\.(helper|program|cmd|command|driver|textconv|external|editor|insteadof)"
)
# A branch may be called `v1.2`, but few end as source files do.
_SOURCE_FILE = re.compile(
    r".*\.(py|[cm]?[jt]sx?|go|rs|rb|java|kt|swift|php|cs|cc?|cpp|h|sh|sql|md|txt|json|toml|ya?ml|xml|lock|mod"
    r"|sum|html|s?css|vue|tf)"
)


def git_risk(command: ShellCommand) -> Risk | None:
    all_words = subcommand_words(command.argv)
    if not all_words:
        return None
    subcommand, *words = all_words
    arguments = parse_arguments(words, "-e -o -b -B -m --exclude --push-option")
    if _changes_nothing(subcommand, arguments):
        return None
    quoted = excerpt("git", subcommand, *words)
    if subcommand == "push":
        return _push_risk(quoted, arguments)
    if subcommand == "config" and arguments.has("--global --system") and _changes_config(arguments):
        return Risk("outside-project", f"{quoted} changes settings outside the project")
    if subcommand == "config" and _changes_config(arguments) and _sets_program(arguments):
        return Risk("runs-later", f"{quoted} tells git what to run")
    if lost := _lost_work(subcommand, words, arguments):
        return Risk("discard-work", f"{quoted} throws away {lost}")
    return None


def _changes_nothing(subcommand: str, arguments: ParsedArguments) -> bool:
    if arguments.has("--dry-run --help"):
        return True
    return subcommand in ("push", "clean", "rm", "prune") and arguments.has("-n")


def _push_risk(quoted: str, arguments: ParsedArguments) -> Risk | None:
    has_forced_ref = any(operand.startswith("+") for operand in arguments.operands)
    if has_forced_ref or arguments.has("-f --force --force-with-lease --mirror"):
        return Risk("force-push", f"{quoted} can overwrite history on the remote")
    has_deleted_ref = any(operand.startswith(":") for operand in arguments.operands)
    if has_deleted_ref or arguments.has("-d --delete --prune"):
        return Risk("force-push", f"{quoted} deletes from the remote")
    return None


def _changes_config(arguments: ParsedArguments) -> bool:
    if arguments.has("--get --get-all --get-regexp") or arguments.first_operand() == "get":
        return False
    return len(arguments.operands) > 1 or arguments.has("--unset --unset-all")


def _sets_program(arguments: ParsedArguments) -> bool:
    keys = [operand.lower() for operand in arguments.operands[:2]]
    if arguments.has("--unset --unset-all") or "unset" in keys[:1]:
        return "core.hookspath" in keys  # other hooks then take over
    return any(_PROGRAM_KEY.fullmatch(key) for key in keys)


def _lost_work(subcommand: str, words: list[str], arguments: ParsedArguments) -> str | None:
    if subcommand in _DESTRUCTIVE_OPTIONS:
        options, lost = _DESTRUCTIVE_OPTIONS[subcommand]
        if arguments.has(options) and not arguments.has("--cached"):
            return lost
    action = arguments.first_operand()
    match subcommand:
        case "checkout" if _checks_out_files(words, arguments):
            return "uncommitted changes"
        case "restore" if arguments.has("-W --worktree") or not arguments.has("-S --staged"):
            return "uncommitted changes"
        case "branch" if arguments.has("-d --delete") and arguments.has("-f --force"):
            return "a branch, merged or not"
        case "checkout" | "switch" if arguments.has("-B -C --force-create"):
            return "a branch's own commits"
        case "branch" if arguments.has("-f --force"):
            return "a branch's own commits"
        # With one name, it is how a new repository names its first branch.
        case "branch" if arguments.has("-M") and len(arguments.operands) > 1:
            return "any branch that has the new name"
        case "update-ref" if action.startswith("refs/heads/"):
            return "a branch's own commits"
        case "fetch" | "pull" if _overwrites_local_branch(arguments):
            return "a branch's own commits"
        case "lfs" if action == "prune" and arguments.has("-f --force"):
            return "the local copies of large files"
        case "submodule" if action in ("deinit", "update") and arguments.has("-f --force"):
            return "a submodule's uncommitted changes"
        case "prune":
            return "unreachable commits"
        case "worktree" if action == "remove" and arguments.has("-f --force"):
            return "a worktree's uncommitted changes"
        case "filter-branch" | "filter-repo":
            return "the present history"
    return _DESTRUCTIVE_ACTIONS.get((subcommand, action))


def _overwrites_local_branch(arguments: ParsedArguments) -> bool:
    for refspec in arguments.operands[1:]:
        destination = refspec.partition(":")[2]
        is_forced = refspec.startswith("+") or arguments.has("-f --force")
        if is_forced and destination and not destination.startswith("refs/remotes/"):
            return True
    return False


def _checks_out_files(words: list[str], arguments: ParsedArguments) -> bool:
    """Whether the words name files, as far as their looks show."""
    if "--" in words[:-1]:
        return True
    if arguments.has("-b -B --orphan -t --track"):
        return False
    operand = arguments.first_operand()
    if len(arguments.operands) > 1 or _SOURCE_FILE.fullmatch(operand):
        return True
    return operand.startswith((".", "/")) or operand.endswith("/") or "*" in operand
