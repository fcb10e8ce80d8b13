"""The risks of reading or writing one path."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache

from sayso.core.risk_label import Risk
from sayso.policy.paths import folded, is_within
from sayso.policy.risk.model import Place, excerpt, one_per_label

_MAX_PATH_LENGTH = 4096
_TEMPORARY = re.compile(r"(/private)?(/tmp|/var/tmp|/var/folders)(/|$)|/dev/shm(/|$)")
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
      | etc/g?shadow | proc/[^/]+/environ
    )$""",
    re.VERBOSE,
)
# Names that match _SECRET but hold no secrets.
_PUBLIC = re.compile(
    r"[/._-](example|sample|template|dist|defaults|schema)(\.\w+)?$|\.pub$|/\.ssh/(known_hosts|config)$"
    r"|/(ca|cacert|cert|chain|fullchain|public|pubkey)\.(pem|key)$|/(process|import\.meta|os)\.env$"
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


class PathChecker:
    """Finds the risks of absolute paths. It resolves the project, home and settings paths only once."""

    def __init__(self, place: Place) -> None:
        self._place = place
        # Not `cached_property`: before Python 3.12, one request that waits for the disk would lock all out.
        self._resolve = cache(self._resolve_now)
        self._protected_prefixes = cache(self._find_protected_prefixes)

    def risks(self, path: str, *, writes: bool) -> Iterator[Risk]:
        as_written = posixpath.normpath("/" + path.lstrip("/"))
        # Checked before resolving, because /dev/stdout would lead to Sayso's own terminal.
        if _STREAM.fullmatch(as_written):
            return
        real = self._resolve(path)
        # Both names count: a link called `.env` is as risky as a link to such a file.
        for name in dict.fromkeys((real, as_written)):
            if is_secret(name):
                yield Risk("secrets", f"{self._shorten(name)} may hold secrets")
            if writes and self._is_settings(name):
                yield Risk(
                    "agent-settings", f"{self._shorten(name)} holds an agent's or Sayso's own settings"
                )
        if not writes:
            return
        if _DISK.match(real):
            yield Risk("disk", f"{self._shorten(real)} is a disk")
        elif self._is_outside_project(real):
            yield Risk("outside-project", f"{self._shorten(real)} is changed, outside the project")

    @property
    def _real_project(self) -> str:
        return self._resolve(self._place.project)

    @property
    def _real_home(self) -> str:
        return self._resolve(self._place.home)

    def _find_protected_prefixes(self) -> tuple[str, ...]:
        paths = {*self._place.protected, *map(self._resolve, self._place.protected)}
        return tuple(folded(path).rstrip("/") + "/" for path in paths)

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
        for project in (self._real_project, self._place.project):
            if is_within(path, project):
                return path.removeprefix(project.rstrip("/"))
        return path

    def _is_outside_project(self, path: str) -> bool:
        """Streams and temporary files do not count."""
        if is_within(path, self._real_project) or _STREAM.fullmatch(path):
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
