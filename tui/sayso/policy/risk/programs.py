"""The risks of single commands, by their name and arguments."""

import re
from collections.abc import Iterator

from sayso.core.risk_label import Risk
from sayso.policy.risk.files import find_roots
from sayso.policy.risk.git import git_risk
from sayso.policy.risk.model import excerpt
from sayso.policy.shell.model import ShellCommand
from sayso.policy.shell.options import ParsedArguments, parse_arguments, subcommand_words

# Label: {pattern: what such a command does}. A pattern is matched against the start of a command's phrase
# (see `_phrase`), and must end where a word ends. Patterns are compiled on first use, to spare start-up.
_RISKY_PHRASES = {
    "privilege": {
        "sudo|sudoedit|doas|su|pkexec|runuser|run0": "runs as another user",
        "setcap|visudo|passwd|chpasswd|user(add|mod|del)": "changes accounts or rights",
    },
    "delete": {
        "shred|srm|rimraf|gh (repo|release) delete": "deletes for good",
        "aws s3 (rm|rb)|gsutil (rm|rb)|rclone (purge|delete)": "deletes remote data",
        "(terraform|tofu|pulumi) destroy|kubectl delete|helm uninstall": "deletes running resources",
        "(docker|podman) (system prune|volume (rm|prune))": "deletes stored data",
    },
    "disk": {
        r"mkfs(\.\w+)?|mke2fs|mkswap|newfs\w*|wipefs|blkdiscard|[cs]?[fg]disk|parted": "can erase a disk",
        r"(lv|vg|pv)remove|(zfs|zpool) destroy|cryptsetup (luksformat|erase)": "can erase a disk",
        r"diskutil (\w*erase\w*|partitiondisk|zerodisk|reformat|apfs delete\w+)": "can erase a disk",
    },
    "database": {
        r"dropdb|(mysqladmin|redis-cli|valkey-cli) (\S+ )*(drop|flushall|flushdb)": "erases data",
        r"prisma migrate reset|supabase db reset|(rails|rake) db:(drop|reset|purge)": "erases data",
        r"(python\S* )?(\S*manage\.py|django-admin) (flush|reset_db)": "erases data",
        r"php artisan (migrate:(fresh|reset)|db:wipe)|mix ecto\.(drop|reset)": "erases data",
    },
    "publish": {
        r"(npm|pnpm|yarn( npm)?|bun|lerna) (publish|unpublish|deprecate)": "changes a public registry",
        r"(cargo( \+\S+)?|uv|poetry|pdm|hatch|flit|vsce|deno|\w+ pub) publish": "publishes a package",
        r"twine upload|(gem|dotnet nuget|pod trunk|helm) push|mix hex\.publish": "publishes a package",
        r"mvnw? (\S+ )*deploy|gradlew? (\S+ )*publish": "publishes a package",
        r"(docker|podman) (image |compose |manifest )?push": "publishes an image",
        r"gh (release (create|upload)|gist create|repo create)": "publishes on GitHub",
        r"(vercel|netlify|firebase|fly|flyctl|wrangler|serverless|cdk) deploy": "deploys",
        r"(terraform|tofu) apply|pulumi up": "changes live infrastructure",
    },
    "secrets": {
        r"gh auth token|security (find-\w+-password|dump-keychain)": "prints a credential",
    },
}
_MAX_PHRASE_OPERANDS = 8
_MAX_PHRASE_WORD_LENGTH = 80

_SUDO_LIKE = frozenset({"sudo", "doas", "su", "pkexec", "runuser", "run0"})
_SET_ID_MODE = re.compile(r"^0?[2-7][0-7]{3}$|[+=][rwxX]{0,4}s")
_WORLD_WRITABLE_MODE = re.compile(r"^0?[0-7]{2}[2367]$|[ao][ug]?[+=]r?w")

_SQL_CLIENTS = re.compile(r"psql|pgcli|mysql|mariadb|sqlite3?|duckdb|sqlcmd|clickhouse(-client)?|mongo(sh)?")
_SQL_DATA_LOSS = re.compile(
    r"\b(drop\s+(table|database|schema|column|view|index|role|user)|truncate\s+(?=[\w\"`])|delete\s+from"
    r"|dropDatabase|deleteMany|drop(?=\(\)))",
    re.IGNORECASE,
)
_SQL_STRING_OR_COMMENT = re.compile(r"'[^'\n]*'|(?<!\S)-- [^\n]*")
_SQL_UPDATE = re.compile(r"\s*update\s+\S+\s+set\b", re.IGNORECASE)

# Any other subcommand gets a label, so one that is added later is labelled until it is listed here.
_SAYSO_READ_ONLY = re.compile(r"$|(status|log|usage|doctor|demo|(hooks|hosts|rules|notify)( list|$))( |$)")


def program_risks(command: ShellCommand) -> Iterator[Risk]:
    if not command.argv:
        return
    if risk := _argument_risk(command):
        yield risk

    name = command.name
    # What follows sudo belongs to the command that it runs.
    arguments = parse_arguments(command.argv[1:], stop_at_operand=name in _SUDO_LIKE)
    if _changes_nothing(arguments):
        return
    phrase = _phrase(command)
    yield from _phrase_risks(phrase, arguments)
    if name == "sayso" and not _SAYSO_READ_ONLY.match(phrase[len("sayso ") :]):
        yield Risk("agent-settings", f"{excerpt(phrase)} can answer requests or change Sayso's settings")
    elif name in ("docker", "podman") and arguments.has("--privileged"):
        yield Risk("privilege", f"{name} --privileged gives the container control of this machine")
    elif name in ("docker", "vercel") and arguments.has("--push --prod"):
        yield Risk("publish", f"{excerpt(name, *command.argv[1:])} publishes what it builds")


def _changes_nothing(arguments: ParsedArguments) -> bool:
    if arguments.has("--help --version"):
        return True
    return arguments.has("--dry-run --dryrun") and "false" not in arguments.values("--dry-run")


def _phrase(command: ShellCommand) -> str:
    """The program's name and its first operands, in lower case: `kubectl delete pod web`."""
    operands = parse_arguments(subcommand_words(command.argv)).operands
    words = [command.name, *operands[:_MAX_PHRASE_OPERANDS]]
    return " ".join(word[:_MAX_PHRASE_WORD_LENGTH] for word in words).lower()


def _phrase_risks(phrase: str, arguments: ParsedArguments) -> Iterator[Risk]:
    for label, effects in _RISKY_PHRASES.items():
        if label == "disk" and arguments.has("-l --list"):
            continue
        for pattern, effect in effects.items():
            if match := re.match(f"(?:{pattern})(?= |$)", phrase):
                yield Risk(label, f"{excerpt(match[0])} {effect}")


def _argument_risk(command: ShellCommand) -> Risk | None:
    """The risk of a program whose arguments need more than a pattern to judge."""
    match command.name:
        case "git":
            return git_risk(command)
        case "chmod":
            return _chmod_risk(command)
        case "rm" | "grm":
            return _rm_risk(command)
        case "find":
            return _find_risk(command)
        case "rsync":
            return _rsync_risk(command)
        case name if _SQL_CLIENTS.fullmatch(name):
            return _sql_risk(command)
    return None


def _rm_risk(command: ShellCommand) -> Risk | None:
    words = command.argv[1:]
    arguments = parse_arguments(words)
    options = [word for word in words if word.startswith("-")]
    quoted = excerpt(command.name, *options)

    parent = command.parent.name if command.parent else ""
    parent_gives_targets = parent in ("find", "fd", "xargs")
    if parent_gives_targets:
        targets = f"what {parent} gives it"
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


def _find_risk(command: ShellCommand) -> Risk | None:
    if "-delete" not in command.argv[1:]:
        return None
    return Risk("delete", f"find -delete deletes every match under {excerpt(*find_roots(command))}")


def _rsync_risk(command: ShellCommand) -> Risk | None:
    arguments = parse_arguments(command.argv[1:])
    if arguments.has("-n --dry-run"):
        return None
    for name, _ in arguments.options:
        if name.startswith("--del") and name != "--delay-updates":
            return Risk("delete", "rsync --delete deletes what the source does not have")
    return None


def _chmod_risk(command: ShellCommand) -> Risk | None:
    mode = parse_arguments(command.argv[1:]).first_operand()
    if _SET_ID_MODE.search(mode):
        return Risk("privilege", f"chmod {excerpt(mode)} lets a program run with its owner's rights")
    if _WORLD_WRITABLE_MODE.search(mode):
        return Risk("privilege", f"chmod {excerpt(mode)} lets every user write")
    return None


def _sql_risk(command: ShellCommand) -> Risk | None:
    for text in (*command.argv[1:], command.stdin):
        for statement in _SQL_STRING_OR_COMMENT.sub("", text).split(";"):
            if match := _SQL_DATA_LOSS.search(statement):
                keywords = excerpt(*match[0].split())
                return Risk("database", f"{command.name} runs {keywords}, which erases data")
            if _SQL_UPDATE.match(statement) and "where" not in statement.lower():
                return Risk("database", f"{command.name} runs an UPDATE on every row")
    return None
