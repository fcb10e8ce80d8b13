"""What it means to read or write one path."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from sayso.core.risk_label import Risk
from sayso.policy.risk.model import Place, brief, one_per_label

_MAX_PATH = 4096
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
_PUBLIC = re.compile(
    r"[/._-](example|sample|template|dist|defaults|schema)(\.\w+)?$|\.pub$|/\.ssh/(known_hosts|config)$"
    r"|/(ca|cacert|cert|chain|fullchain|public|pubkey)\.(pem|key)$|/(process|import\.meta|os)\.env$"
)


def path_risks(path: str, place: Place, *, writes: bool) -> tuple[Risk, ...]:
    """The labels for a file tool. A relative path starts at the working folder."""
    if len(path) > _MAX_PATH:
        return (Risk("unparsed", "the path is too long to analyse"),)
    if path == "~" or path.startswith("~/"):
        path = place.home + path[1:]
    return one_per_label(Judge(place).risks(posixpath.join(place.cwd, path), writes=writes))


class Judge:
    """Judges absolute paths, and resolves the landmarks of the place only once."""

    def __init__(self, place: Place) -> None:
        self._place = place

    def risks(self, path: str, *, writes: bool) -> Iterator[Risk]:
        written = posixpath.normpath("/" + path.lstrip("/"))
        # Before resolving, because /dev/stdout would lead to Sayso's own terminal.
        if _STREAM.fullmatch(written):
            return
        real = self._resolve(path)
        # Both names count: a link called `.env` is as telling as a link to one.
        for name in dict.fromkeys((real, written)):
            if is_secret(name):
                yield Risk("secrets", f"{self._show(name)} may hold secrets")
            if writes and self._is_settings(name):
                yield Risk("agent-settings", f"{self._show(name)} holds an agent's or Sayso's own settings")
        if writes and _DISK.match(real):
            yield Risk("disk", f"{self._show(real)} is a disk")
        elif writes and self._is_outside(real):
            yield Risk("outside-project", f"{self._show(real)} is changed, outside the project")

    @cached_property
    def _project(self) -> str:
        return self._resolve(self._place.project)

    @cached_property
    def _home(self) -> str:
        return self._resolve(self._place.home)

    @cached_property
    def _protected(self) -> tuple[str, ...]:
        # In lower case, because macOS opens `.MCP.json` for `.mcp.json`.
        paths = {name for path in self._place.protected for name in (path, self._resolve(path))}
        return tuple(path.lower().rstrip("/") + "/" for path in paths)

    def _resolve(self, path: str) -> str:
        try:
            return self._place.resolve(path)
        except (OSError, ValueError, RecursionError):  # Such as a NUL or a lone surrogate in the path.
            return posixpath.normpath(path)

    def _is_settings(self, path: str) -> bool:
        if f"{path.lower()}/".startswith(self._protected):
            return True
        # Only the parts below the project count, which may itself be a worktree in an agent's folder.
        for project in (self._project, self._place.project):
            if _within(path, project):
                path = path[len(project.rstrip("/")) :]
                break
        return any(f"/{name.lower()}/" in f"{path.lower()}/" for name in self._place.protected_names)

    def _is_outside(self, path: str) -> bool:
        if _within(path, self._project) or _STREAM.fullmatch(path):
            return False
        # A home that lies in a temporary folder is still a home.
        return not _TEMPORARY.match(path) or (self._home != "/" and _within(path, self._home))

    def _show(self, path: str) -> str:
        for folder, short in ((self._project, ""), (self._home, "~/")):
            if path.startswith(folder + "/"):
                return brief(short + path[len(folder) + 1 :])
        return brief(path)


def is_secret(path: str) -> bool:
    path = path.lower()
    return _SECRET.search(path) is not None and _PUBLIC.search(path) is None


def _within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(folder.rstrip("/") + "/")
