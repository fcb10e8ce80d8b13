"""The risks of reading or writing one path."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache

from sayso.core.risk_label import Risk
from sayso.policy.paths import folded, is_within
from sayso.policy.risk.model import Place, excerpt, one_per_label

_MAX_PATH_LENGTH = 4096
_TEMPORARY = re.compile(r"(/private)?(/tmp|/var/tmp|/var/folders)(/|$)|/dev/shm(/|$)")
# A Mac's own temporary folder for each user is `/var/folders/xx/yyyy/T`.
_BELOW_TEMPORARY = re.compile(r"((/private)?(/tmp|/var/tmp|/var/folders/[^/]+/[^/]+/T)|/dev/shm)/[^/]")
# Sockets and the like, which others keep among temporary files, and a glob that could find any of those.
_NOT_THROWAWAY = re.compile(r"/tmp/(tmux-|ssh-|sayso|systemd-|\.)|/(tmp|T|shm)/[^/]?[*?\[{][^/.]*(/|$)")
_STREAM = re.compile(r"/dev/(null|zero|full|u?random|std(in|out|err)|tty|fd/\d+)|/proc/self/fd/\d+")
_DISK = re.compile(r"/dev/([shv]d[a-z]|xvd[a-z]|nvme\d|mmcblk\d|r?disk|mapper/|md\d|dm-\d|loop\d)")
_SECRET = re.compile(
    r"""/(
        \.env(\.[^/]+|\*)? | [^/]*[^/.]\.env | \.envrc | \.dev\.vars
      | [._]netrc | \.npmrc | \.pypirc | \.pgpass | \.my\.cnf | \.git-credentials | \.vault-token
      | id_(rsa|dsa|ecdsa|ed25519)(_sk)? | [^/]*[^/.]\.(pem|key|p12|pfx|jks|keystore|kdbx|tfstate)
      | \.?credentials\.(json|toml|ya?ml) | \.cargo/credentials | \.?secrets?\.(json|toml|ya?ml)
      | service[-_]account[^/]*\.json | \.[^/]+/(auth|oauth_creds)\.json
      | (\.ssh|\.gnupg|\.password-store|\.config/gcloud|library/keychains|run/secrets)(/.*)?
      | \.aws(/credentials|/\*|/sso/.*)? | \.kube/config | \.docker/config\.json | gh/hosts\.yml
      | etc/g?shadow | proc/[^/]+/environ | sayso/(phone|push)\.toml
    )$""",
    re.VERBOSE,
)
# Names that match _SECRET but hold no secrets.
_PUBLIC = re.compile(
    r"[/._-](example|sample|template|dist|defaults|schema)(\.\w+)?$|\.pub$|/\.ssh/(known_hosts|config)$"
    r"|/(ca|cacert|cert|chain|fullchain|public|pubkey)\.(pem|key)$|/(process|import\.meta|os)\.env$"
)
# git runs these, or takes from them the names of programs to run.
_RUNS_LATER = re.compile(
    r"""/(
        \.git
      | [^/]*\.git/ (modules/.+/)? (hooks(/.*)? | config(\.worktree)? | commondir | info(/attributes)?)
      | [^/]*\.git/ (modules(/[^/]+)? | (modules/.+/)? worktrees(/.*)?)
      | \.gitconfig([._-][^/]*)? | etc/gitconfig | \.config/git(/(?!ignore$).*)?
      | \.(husky|git[-_]?hooks|lefthook(-local)?)(/.*)?
      | \.pre-commit-config\.ya?ml | \.?lefthook(-local)?\.(ya?ml|toml|json)
    )$""",
    re.VERBOSE | re.DOTALL,
)


def path_risks(path: str, place: Place, *, writes: bool) -> tuple[Risk, ...]:
    """The risks of a file tool's call. A relative path starts at the working folder."""
    if len(path) > _MAX_PATH_LENGTH:
        return (Risk("unparsed", "the path is too long to analyse"),)
    if path == "~" or path.startswith("~/"):
        path = place.home + path.removeprefix("~")
    absolute = posixpath.join(place.cwd, path)
    return one_per_label(PathChecker(place).risks(absolute, writes=writes))


def is_secret(path: str) -> bool:
    path = folded(path)
    return _SECRET.search(path) is not None and _PUBLIC.search(path) is None


def is_temporary(path: str) -> bool:
    """Whether an absolute path lies below a temporary folder, by its name alone. `/tmp` itself does not."""
    return _BELOW_TEMPORARY.match(posixpath.normpath(path)) is not None


def runs_later(path: str) -> bool:
    """Whether a path is among git's hooks and config, by its name alone."""
    return _RUNS_LATER.search(folded(posixpath.normpath(f"/{path}"))) is not None


class PathChecker:
    """Finds the risks of absolute paths. It resolves the project, home and settings paths only once."""

    def __init__(self, place: Place) -> None:
        self._place = place
        # Not `cached_property`: before Python 3.12, one request that waits for the disk would lock all out.
        self._resolve = cache(self._resolve_now)
        self._protected_prefixes = cache(self._find_protected_prefixes)
        self.own_secrets = cache(self._find_own_secrets)

    def risks(self, path: str, *, writes: bool) -> Iterator[Risk]:
        as_written = posixpath.normpath("/" + path.lstrip("/"))
        # Checked before resolving, because /dev/stdout would lead to Sayso's own terminal.
        if _STREAM.fullmatch(as_written):
            return
        real = self._resolve(path)
        # Both names count: a link called `.env` is as risky as a link to such a file.
        # To write a temporary `.env` shows no secret and loses none.
        for name in dict.fromkeys((real, as_written)):
            may_hold_secrets = is_secret(name) or self._reaches_own_secret(name)
            if may_hold_secrets and not (writes and self.is_throwaway(path)):
                yield Risk("secrets", f"{self._shorten(name)} may hold secrets")
            if writes and self._is_settings(name):
                yield Risk(
                    "agent-settings", f"{self._shorten(name)} holds an agent's or Sayso's own settings"
                )
            if writes and runs_later(name):
                yield Risk("runs-later", f"{self._shorten(name)} tells git what to run")
        if not writes:
            return
        if _DISK.match(real):
            yield Risk("disk", f"{self._shorten(real)} is a disk")
        elif self._is_outside_project(real):
            yield Risk("outside-project", f"{self._shorten(real)} is changed, outside the project")

    def is_throwaway(self, path: str) -> bool:
        """Whether it is temporary, and neither holds nor lies in the project, the home or a repository."""
        real = self._resolve(path)
        if not is_temporary(real) or _NOT_THROWAWAY.search(real):
            return False
        for kept in (self._real_home, self._real_project, *self._place.trees):
            if kept != "/" and (is_within(real, kept) or fnmatchcase(f"{kept}/", f"{real}/*")):
                return False
        while is_temporary(real):
            if self._place.exists(f"{real}/.git"):
                return False
            real = posixpath.dirname(real)
        return True

    @property
    def _real_project(self) -> str:
        return self._resolve(self._place.project)

    @property
    def _real_home(self) -> str:
        return self._resolve(self._place.home)

    def _find_protected_prefixes(self) -> tuple[str, ...]:
        paths = {*self._place.protected, *map(self._resolve, self._place.protected)}
        return tuple(folded(path).rstrip("/") + "/" for path in paths)

    def _find_own_secrets(self) -> set[str]:
        """Those that exist, by both their names."""
        existing = list(filter(self._place.exists, self._place.own_secrets))
        return {*existing, *map(self._resolve, existing)}

    def _reaches_own_secret(self, path: str) -> bool:
        """Whether it is such a file, the folder of one, or a glob that finds one."""
        pattern = folded(path)
        for secret in map(folded, self.own_secrets()):
            if pattern == posixpath.dirname(secret):
                return True
            if pattern.count("/") == secret.count("/") and fnmatchcase(secret, pattern):
                return True
        return False

    def _resolve_now(self, path: str) -> str:
        try:
            return self._place.resolve(path)
        except (OSError, ValueError, RecursionError):  # Such as a NUL or a lone surrogate in the path.
            return posixpath.normpath(path)

    def _is_settings(self, path: str) -> bool:
        if f"{folded(path)}/".startswith(self._protected_prefixes()):
            return True
        # Only the parts below the project count, since it may itself be a worktree in an agent's folder.
        parts = folded(self._without_project(path)) + "/"
        return any(f"/{folded(name)}/" in parts for name in self._place.protected_names)

    def _without_project(self, path: str) -> str:
        # The innermost, since a worktree may lie in the main one.
        for project in sorted({self._real_project, self._place.project, *self._place.trees}, reverse=True):
            if is_within(path, project):
                return path.removeprefix(project.rstrip("/"))
        return path

    def _is_outside_project(self, path: str) -> bool:
        """Streams and temporary files do not count."""
        folders = (self._real_project, *self._place.trees)
        if any(is_within(path, folder) for folder in folders) or _STREAM.fullmatch(path):
            return False
        if not _TEMPORARY.match(path):
            return True
        # A home that lies in a temporary folder is still a home.
        return self._real_home != "/" and is_within(path, self._real_home)

    def _shorten(self, path: str) -> str:
        """The path for a message: from the project or from `~`, where it can be."""
        for folder, abbreviation in ((self._real_project, ""), (self._real_home, "~/")):
            if path.startswith(f"{folder}/"):
                return excerpt(abbreviation + path.removeprefix(f"{folder}/"))
        return excerpt(path)
