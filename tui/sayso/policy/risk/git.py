"""git commands that lose work, here or on a remote, or reach beyond the repository."""

from sayso.core.risk_label import Risk
from sayso.policy.risk.model import excerpt
from sayso.policy.shell.model import ShellCommand
from sayso.policy.shell.options import ParsedArguments, parse_arguments, subcommand_words

# Subcommand: (the options that make it lose work, what is lost).
_DESTRUCTIVE_OPTIONS = {
    "reset": ("--hard", "uncommitted changes"),
    "clean": ("-f --force", "untracked files"),
    "checkout": ("-f --force", "uncommitted changes"),
    "switch": ("-f --force --discard-changes", "uncommitted changes"),
    "rm": ("-f --force", "uncommitted changes"),
    "branch": ("-D", "a branch, merged or not"),
    "update-ref": ("-d", "a ref"),
    "gc": ("--prune", "unreachable commits"),
}
# (Subcommand, its first operand): what is lost.
_DESTRUCTIVE_ACTIONS = {
    ("stash", "drop"): "stashed changes",
    ("stash", "clear"): "all stashed changes",
    ("reflog", "expire"): "the record of earlier commits",
    ("reflog", "delete"): "the record of earlier commits",
}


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
    if lost := _lost_work(subcommand, words, arguments):
        return Risk("discard-work", f"{quoted} throws away {lost}")
    return None


def _changes_nothing(subcommand: str, arguments: ParsedArguments) -> bool:
    if arguments.has("--dry-run --help"):
        return True
    return subcommand in ("push", "clean", "rm") and arguments.has("-n")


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
        case "worktree" if action == "remove" and arguments.has("-f --force"):
            return "a worktree's uncommitted changes"
        case "filter-branch" | "filter-repo":
            return "the present history"
    return _DESTRUCTIVE_ACTIONS.get((subcommand, action))


def _checks_out_files(words: list[str], arguments: ParsedArguments) -> bool:
    """Whether the words cannot name just a branch. `git checkout app.py` could be either, and passes."""
    if "--" in words[:-1] or len(arguments.operands) > 1:
        return True
    operand = arguments.first_operand()
    return operand.startswith((".", "/")) or operand.endswith("/") or "*" in operand
