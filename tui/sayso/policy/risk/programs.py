"""What single commands do, by their name and arguments."""

import re
from collections.abc import Iterator

from sayso.core.risk_label import Risk
from sayso.policy.risk.files import find_roots
from sayso.policy.risk.git import git_risks
from sayso.policy.risk.model import brief
from sayso.policy.shell import Command
from sayso.policy.shell.options import split, subcommand

# (label, what it does, pattern). A pattern is matched against the program's name and the operands after it,
# joined by spaces, and must end where a word ends.
_KNOWN = [
    ("privilege", "runs as another user", "sudo|sudoedit|doas|su|pkexec|runuser|run0"),
    ("privilege", "changes accounts or rights", "setcap|visudo|passwd|chpasswd|user(add|mod|del)"),
    ("delete", "deletes for good", "shred|srm|rimraf|gh (repo|release) delete"),
    ("delete", "deletes remote data", "aws s3 (rm|rb)|gsutil (rm|rb)|rclone (purge|delete)"),
    ("delete", "deletes running resources", "(terraform|tofu|pulumi) destroy|kubectl delete|helm uninstall"),
    ("delete", "deletes stored data", "(docker|podman) (system prune|volume (rm|prune))"),
    (
        "disk",
        "can erase a disk",
        r"mkfs(\.\w+)?|mke2fs|mkswap|newfs\w*|wipefs|blkdiscard|[cs]?[fg]disk|parted",
    ),
    ("disk", "can erase a disk", r"(lv|vg|pv)remove|(zfs|zpool) destroy|cryptsetup (luksformat|erase)"),
    ("disk", "can erase a disk", r"diskutil (\w*erase\w*|partitiondisk|zerodisk|reformat|apfs delete\w+)"),
    ("database", "erases data", r"dropdb|(mysqladmin|redis-cli|valkey-cli) (\S+ )*(drop|flushall|flushdb)"),
    ("database", "erases data", r"prisma migrate reset|supabase db reset|(rails|rake) db:(drop|reset|purge)"),
    ("database", "erases data", r"(python\S* )?(\S*manage\.py|django-admin) (flush|reset_db)"),
    ("database", "erases data", r"php artisan (migrate:(fresh|reset)|db:wipe)|mix ecto\.(drop|reset)"),
    (
        "publish",
        "changes a public registry",
        r"(npm|pnpm|yarn( npm)?|bun|lerna) (publish|unpublish|deprecate)",
    ),
    (
        "publish",
        "publishes a package",
        r"(cargo( \+\S+)?|uv|poetry|pdm|hatch|flit|vsce|deno|\w+ pub) publish",
    ),
    (
        "publish",
        "publishes a package",
        r"twine upload|(gem|dotnet nuget|pod trunk|helm) push|mix hex\.publish",
    ),
    ("publish", "publishes a package", r"mvnw? (\S+ )*deploy|gradlew? (\S+ )*publish"),
    ("publish", "publishes an image", r"(docker|podman) (image |compose |manifest )?push"),
    ("publish", "publishes on GitHub", r"gh (release (create|upload)|gist create|repo create)"),
    ("publish", "deploys", r"(vercel|netlify|firebase|fly|flyctl|wrangler|serverless|cdk) deploy"),
    ("publish", "changes live infrastructure", r"(terraform|tofu) apply|pulumi up"),
    ("secrets", "prints a credential", r"gh auth token|security (find-\w+-password|dump-keychain)"),
]
_PATTERNS = [(label, does, f"(?:{pattern})(?= |$)") for label, does, pattern in _KNOWN]

_SQL_CLIENTS = re.compile(r"psql|pgcli|mysql|mariadb|sqlite3?|duckdb|sqlcmd|clickhouse(-client)?|mongo(sh)?")
_SQL_LOSS = re.compile(
    r"\b(drop\s+(table|database|schema|column|view|index|role|user)|truncate\s+(?=[\w\"`])|delete\s+from"
    r"|dropDatabase|deleteMany|drop(?=\(\)))",
    re.IGNORECASE,
)
_SQL_TEXT = re.compile(r"'[^'\n]*'|(?<!\S)-- [^\n]*")
_SQL_UPDATE = re.compile(r"\s*update\s+\S+\s+set\b", re.IGNORECASE)
# Anything else counts, so that a subcommand added later is labelled until it is listed here.
_SAYSO_READS = re.compile(r"$|(status|log|usage|doctor|demo|(hooks|rules|notify)( list|$))( |$)")


def program_risks(command: Command) -> Iterator[Risk]:
    if not command.argv:
        return
    name, words = command.name, command.argv[1:]
    if name == "git":
        yield from git_risks(command)
    elif name == "chmod":
        yield from _permissions(words)
    elif _SQL_CLIENTS.fullmatch(name):
        yield from _sql(command)
    elif why := _deletion(command):
        yield Risk("delete", why)
    # What follows sudo belongs to the command that it runs.
    own = split(words, stop=name in ("sudo", "doas", "su", "pkexec", "runuser", "run0"))
    if own.has("--help --version") or (
        own.has("--dry-run --dryrun") and "false" not in own.values("--dry-run")
    ):
        return
    operands = split(subcommand(command.argv)).operands[:8]
    phrase = " ".join([name[:80], *(operand[:80] for operand in operands)]).lower()
    for label, does, pattern in _PATTERNS:
        if (match := re.match(pattern, phrase)) and not (label == "disk" and own.has("-l --list")):
            yield Risk(label, f"{brief(match[0])} {does}")
    if name == "sayso" and not _SAYSO_READS.match(phrase[len("sayso ") :]):
        yield Risk("agent-settings", f"{brief(phrase)} can answer requests or change Sayso's settings")
    elif name in ("docker", "podman") and own.has("--privileged"):
        yield Risk("privilege", f"{name} --privileged gives the container control of this machine")
    elif name in ("docker", "vercel") and own.has("--push --prod"):
        yield Risk("publish", f"{brief(name, *words)} publishes what it builds")


def _deletion(command: Command) -> str | None:
    name, words = command.name, command.argv[1:]
    arguments = split(words)
    if name in ("rm", "grm"):
        culprit = brief(name, *(word for word in words if word.startswith("-")))
        parent = command.parent.name if command.parent else ""
        found = parent in ("find", "fd", "xargs")
        targets = f"what {parent} gives it" if found else brief(*arguments.operands) or "its arguments"
        # GNU takes any unambiguous start of a long option.
        long = [option for option, _ in arguments.options if len(option) > 2]
        if arguments.has("-r -R") or any("--recursive".startswith(option) for option in long):
            return f"{culprit} deletes {targets} and all in it"
        if found or arguments.has("-f") or any("--force".startswith(option) for option in long):
            return f"{culprit} deletes {targets} without asking"
    elif name == "find" and "-delete" in words:
        return f"find -delete deletes every match under {brief(*find_roots(command))}"
    elif name == "rsync" and not arguments.has("-n --dry-run"):
        options = [option for option, _ in arguments.options if option != "--delay-updates"]
        if any(option.startswith("--del") for option in options):
            return "rsync --delete deletes what the source does not have"
    return None


def _permissions(words: tuple[str, ...]) -> Iterator[Risk]:
    for mode in split(words).operands[:1]:
        if re.search(r"^0?[2-7][0-7]{3}$|[+=][rwxX]{0,4}s", mode):
            yield Risk("privilege", f"chmod {brief(mode)} lets a program run with its owner's rights")
        elif re.search(r"^0?[0-7]{2}[2367]$|[ao][ug]?[+=]r?w", mode):
            yield Risk("privilege", f"chmod {brief(mode)} lets every user write")


def _sql(command: Command) -> Iterator[Risk]:
    for text in (*command.argv[1:], command.stdin):
        for statement in _SQL_TEXT.sub("", text).split(";"):
            if match := _SQL_LOSS.search(statement):
                yield Risk("database", f"{command.name} runs {brief(*match[0].split())}, which erases data")
                return
            if _SQL_UPDATE.match(statement) and "where" not in statement.lower():
                yield Risk("database", f"{command.name} runs an UPDATE on every row")
                return
