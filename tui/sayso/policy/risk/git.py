"""git commands that lose work, here or on a remote, or reach beyond the repository."""

from collections.abc import Iterator

from sayso.core.risk_label import Risk
from sayso.policy.risk.model import brief
from sayso.policy.shell import Command
from sayso.policy.shell.options import Arguments, split, subcommand

# Subcommand: (the options that make it lose work, what is lost).
_LOSING_OPTIONS = {
    "reset": ("--hard", "uncommitted changes"),
    "clean": ("-f --force", "untracked files"),
    "checkout": ("-f --force", "uncommitted changes"),
    "switch": ("-f --force --discard-changes", "uncommitted changes"),
    "rm": ("-f --force", "uncommitted changes"),
    "branch": ("-D", "a branch, merged or not"),
    "update-ref": ("-d", "a ref"),
    "gc": ("--prune", "unreachable commits"),
}
_LOSING_ACTIONS = {
    ("stash", "drop"): "stashed changes",
    ("stash", "clear"): "all stashed changes",
    ("reflog", "expire"): "the record of earlier commits",
    ("reflog", "delete"): "the record of earlier commits",
}


def git_risks(command: Command) -> Iterator[Risk]:
    verb, *words = subcommand(command.argv) or ("",)
    arguments = split(words, "-e -o -b -B -m --exclude --push-option")
    if arguments.has("--dry-run --help") or (verb in ("push", "clean", "rm") and arguments.has("-n")):
        return
    culprit = brief("git", verb, *words)
    if verb == "push":
        marks = {operand[:1] for operand in arguments.operands}
        if arguments.has("-f --force --force-with-lease --mirror") or "+" in marks:
            yield Risk("force-push", f"{culprit} can overwrite history on the remote")
        elif arguments.has("-d --delete --prune") or ":" in marks:
            yield Risk("force-push", f"{culprit} deletes from the remote")
    elif verb == "config" and arguments.has("--global --system") and _sets(arguments):
        yield Risk("outside-project", f"{culprit} changes settings outside the project")
    elif lost := _lost(verb, words, arguments):
        yield Risk("discard-work", f"{culprit} throws away {lost}")


def _sets(arguments: Arguments) -> bool:
    if arguments.has("--get --get-all --get-regexp") or arguments.operands[:1] == ("get",):
        return False
    return len(arguments.operands) > 1 or arguments.has("--unset --unset-all")


def _lost(verb: str, words: list[str], arguments: Arguments) -> str | None:
    options, lost = _LOSING_OPTIONS.get(verb, ("", ""))
    if arguments.has(options) and not arguments.has("--cached"):
        return lost
    action = arguments.operands[0] if arguments.operands else ""
    match verb:
        case "checkout" if "--" in words[:-1] or len(arguments.operands) > 1 or _is_path(action):
            return "uncommitted changes"
        case "restore" if arguments.has("-W --worktree") or not arguments.has("-S --staged"):
            return "uncommitted changes"
        case "branch" if arguments.has("-d --delete") and arguments.has("-f --force"):
            return "a branch, merged or not"
        case "worktree" if action == "remove" and arguments.has("-f --force"):
            return "a worktree's uncommitted changes"
        case "filter-branch" | "filter-repo":
            return "the present history"
    return _LOSING_ACTIONS.get((verb, action))


def _is_path(word: str) -> bool:
    """Whether the word cannot be a branch. `git checkout app.py` could be either, and passes."""
    return word.startswith((".", "/")) or word.endswith("/") or "*" in word
