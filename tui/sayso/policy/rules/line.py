"""A shell line as allow rules see it: its parts, and the folders that each may run in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sayso.policy.rules.parts import Folders, Part, PartReader
from sayso.policy.rules.workspace import Workspace
from sayso.policy.shell.grammar import NotUnderstood, SimpleCommand, Word, parse_line

# Each `cd` can double the folders that a line may be in. From this many on, the folder counts as unknown.
_MAX_FOLDERS = 64


@dataclass(frozen=True)
class Line:
    """With a doubt about the line as a whole, it has no parts."""

    parts: tuple[Part, ...] = ()
    doubt: str = ""
    is_basic: bool = False

    @property
    def is_understood(self) -> bool:
        return not self.doubt and not any(part.doubt for part in self.parts)

    @property
    def may_run_temporary_file(self) -> bool:
        """As `sh /tmp/a.sh` and `cat /tmp/a.sql | psql` do. Any allowed line can change what is in it."""
        if any(part.names_temporary_file and not part.sets for part in self.parts):
            return True
        return any(part.is_fed for part in self.parts) and any("temp" in part.sets for part in self.parts)


def read_line(line: str, cwd: str, workspace: Workspace) -> Line:
    try:
        parsed = parse_line(line)
    except NotUnderstood as error:
        return Line(doubt=str(error))
    reader = _LineReader(cwd, workspace)
    parts = [part for command in parsed.commands for part in reader.read(command)]
    return Line(tuple(parts), is_basic=parsed.is_basic)


class _LineReader:
    """Reads a line's commands in order, and keeps track of the folder as a shell does: with its links."""

    def __init__(self, cwd: str, workspace: Workspace) -> None:
        self._workspace = workspace
        self._folders: Folders = frozenset(workspace.names_of(cwd))  # if no command in this chain has failed
        self._all_folders = self._folders  # whatever failed
        self._own_files: set[str] = set()
        self._is_first = True
        self._follows_cd = False
        self._follows_certain_cd = False

    def read(self, command: SimpleCommand) -> list[Part]:
        """A part for each repository that the command may run in."""
        self._follow_operator(command.after)
        parts = [self._part(command, workspace, folders) for workspace, folders in self._by_workspace()]
        is_cd = parts[0].words[0].text == "cd"
        self._follows_cd = is_cd
        self._follows_certain_cd = is_cd and self._cannot_fail(command)
        self._is_first = False
        if not is_cd:
            return parts

        destinations = self._destinations(command.words)
        self._all_folders |= destinations
        if command.after in (";", "&&"):
            self._folders = destinations
        else:
            self._folders |= destinations
        return [self._as_cd(part, destinations) for part in parts]

    def _follow_operator(self, operator: str) -> None:
        if operator == "|":
            # A `cd` in a pipe lasts only in some shells.
            if self._follows_cd:
                self._folders = self._all_folders
        elif self._follows_certain_cd:
            self._all_folders = self._folders
        elif operator != "&&":
            # Any `cd` so far may have failed.
            self._folders = self._all_folders

    def _cannot_fail(self, cd: SimpleCommand) -> bool:
        # An earlier command could remove the folder, and a redirection that fails stops the `cd`.
        if not self._is_first or cd.reads or cd.writes or len(cd.words) != 2:
            return False
        return all(folder and self._workspace.can_enter(cd.words[1], folder) for folder in self._folders)

    def _destinations(self, words: Sequence[Word]) -> Folders:
        names_one_folder = len(words) == 2 and not words[1].text.startswith(("-", "+"))
        if not names_one_folder or len(self._all_folders) >= _MAX_FOLDERS:
            return frozenset({None})
        return frozenset(folder and self._workspace.enter(words[1], folder) for folder in self._folders)

    def _resolved(self, folders: Folders) -> Folders:
        return frozenset(folder and self._workspace.resolve(folder) for folder in folders)

    def _by_workspace(self) -> list[tuple[Workspace, Folders]]:
        groups: dict[str, tuple[Workspace, Folders]] = {}
        for folder in sorted(self._resolved(self._folders), key=str):
            workspace = self._workspace.at(folder) or self._workspace
            _, others = groups.get(workspace.root, (workspace, frozenset()))
            groups[workspace.root] = workspace, others | {folder}
        return list(groups.values())

    def _part(self, command: SimpleCommand, workspace: Workspace, folders: Folders) -> Part:
        part = PartReader(workspace, folders, self._own_files).read(command)
        if workspace is self._workspace:
            return part
        return replace(part, visits=workspace.root)

    def _as_cd(self, part: Part, destinations: Folders) -> Part:
        entered = [self._workspace.at(folder) for folder in self._resolved(destinations)]
        workspace = entered[0]
        if workspace is None or any(other is not workspace for other in entered):
            return replace(part, visits=None)
        if workspace is self._workspace:
            return replace(part, needs_no_rule=True, visits=None)
        return replace(part, visits=workspace.root, enters=True)
