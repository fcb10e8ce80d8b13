"""A repository's git config, read as data. This is the only time that git is pointed at the real one."""

import os

from sayso.git import process
from sayso.system.repository import WorkingTree

# These say where the user's own config is.
_USERS_VARIABLES = (
    "HOME",
    "XDG_CONFIG_HOME",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
)
_MAX_BYTES = 1024 * 1024
_FALSE = ("", "false", "no", "off", "0")


class Settings:
    """Values by key, as `git config --list` spells it: only a subsection keeps its capitals."""

    def __init__(self, values: dict[str, list[str]]) -> None:
        self._values = values

    def get(self, key: str, default: str = "") -> str:
        return self._values.get(key, [default])[-1]

    def get_all(self, key: str) -> list[str]:
        return self._values.get(key, [])

    def is_on(self, key: str) -> bool:
        return self.get(key).lower() not in _FALSE

    def has_section(self, name: str) -> bool:
        return any(key.startswith(f"{name}.") for key in self._values)

    def __contains__(self, key: str) -> bool:
        return key in self._values


def read(tree: WorkingTree, deadline: float) -> Settings:
    """With all includes, and the user's and the system's config. Raises GitError."""
    variables = {name: os.environ[name] for name in _USERS_VARIABLES if name in os.environ}
    if _is_someone_elses(tree):
        # git applies `safe.directory` only to a repository that it finds by itself.
        process.run(["rev-parse", "--git-dir"], cwd=tree.root, variables=variables, deadline=deadline)
    output = process.run(
        ["config", "--list", "-z"],
        cwd=tree.root,
        variables={**variables, "GIT_DIR": tree.git_folder},
        deadline=deadline,
        limit=_MAX_BYTES,
    )
    if output.is_cut:
        raise process.GitError("the repository's config is too large")
    values: dict[str, list[str]] = {}
    for field in output.fields:
        key, has_value, value = field.partition("\n")
        values.setdefault(key, []).append(value if has_value else "true")
    return Settings(values)


def _is_someone_elses(tree: WorkingTree) -> bool:
    try:
        return any(os.stat(folder).st_uid != os.geteuid() for folder in tree)
    except OSError as error:
        raise process.GitError(f"the repository cannot be read: {error.strerror}") from None
