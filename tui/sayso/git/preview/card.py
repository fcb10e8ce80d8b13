"""Going through a line's git commands in order, as far as their effects are certain."""

import contextlib
import time
from collections.abc import Iterator

import anyio

from sayso.core.text import one_line
from sayso.git.preview import commit, push, wording
from sayso.git.preview.line import GitCommand, Unknown, git_commands
from sayso.git.process import GitError
from sayso.git.shadow import Shadow, shadow_of
from sayso.protocol.results import Block
from sayso.system.repository import find_working_tree

# The card waits for this, and shows nothing meanwhile.
TIME_LIMIT = 0.4
_GRACE = 0.1


async def blocks(line: str, folder: str) -> tuple[Block, ...]:
    """The fields for a shell line that would run in the folder. Empty unless it commits or pushes."""
    if "git" not in line or not any(subcommand in line for subcommand in wording.LABELS):
        return ()
    deadline = time.monotonic() + TIME_LIMIT
    # git keeps to the deadline, but a disk that hangs does not.
    with anyio.move_on_after(TIME_LIMIT + _GRACE):
        return await anyio.to_thread.run_sync(blocks_by, deadline, line, folder, abandon_on_cancel=True)
    return ()


def blocks_by(deadline: float, line: str, folder: str) -> tuple[Block, ...]:
    """The same, in this thread."""
    commands = list(git_commands(line, folder))
    while commands and commands[-1].subcommand not in wording.LABELS:
        commands.pop()
    with contextlib.ExitStack() as stack:
        walk = _Walk(stack, deadline)
        return tuple(block for command in commands for block in walk.step(command))


class _Walk:
    """What the commands so far would have done. After one that is not known, no later one is."""

    def __init__(self, stack: contextlib.ExitStack, deadline: float) -> None:
        self._stack = stack
        self._deadline = deadline
        self._shadow: Shadow | None = None
        self._staging = commit.Staging()
        self._commit: commit.Commit | None = None
        self._new_branch = ""
        self._has_pushed = False
        self._doubt = ""

    def step(self, command: GitCommand) -> list[Block]:
        try:
            return list(self._follow(command))
        except (Unknown, GitError) as why:
            self._doubt = str(why)
        except OSError as error:  # a card must show even if the disk is full
            self._doubt = error.strerror or "a file cannot be read"
        if command.subcommand in wording.LABELS and find_working_tree(command.folder):
            return [wording.unknown(command.subcommand, self._doubt)]
        return []

    def _follow(self, command: GitCommand) -> Iterator[Block]:
        if doubt := self._doubt or command.doubt:
            raise Unknown(doubt)
        if self._has_pushed:
            raise Unknown("git push runs first")
        if self._commit and command.subcommand != "push":
            raise Unknown("git commit runs first")
        if command.subcommand == "add":
            self._staging.add(self._shadow_for(command), command)
        elif command.subcommand == "commit":
            yield from self._follow_commit(self._shadow_for(command), command)
        elif command.subcommand == "push":
            yield from self._follow_push(self._shadow_for(command), command)
        elif name := command.new_branch:
            if self._shadow_for(command).resolve(f"refs/heads/{name}"):
                raise Unknown(f"the branch {one_line(name, 40)} already exists")
            self._new_branch = name
        else:
            raise Unknown(f"git {one_line(command.subcommand, 30)} runs first")

    def _follow_commit(self, shadow: Shadow, command: GitCommand) -> Iterator[Block]:
        self._commit = commit.preview(shadow, command, self._staging)
        replaced = push.titles(shadow, "HEAD^!")[:1] if self._commit.amends else ()
        yield wording.place(shadow.tree.root, self._new_branch or shadow.branch)
        yield from wording.commit(self._commit, replaced)

    def _follow_push(self, shadow: Shadow, command: GitCommand) -> Iterator[Block]:
        if self._commit and not self._commit.is_made:
            raise Unknown("the commit before it would fail")
        if self._new_branch:
            raise Unknown("the line makes a branch first")
        self._has_pushed = True
        pushes = push.preview(shadow, command, self._commit)
        if self._commit is None:
            yield wording.place(shadow.tree.root, shadow.branch)
        for found in pushes:
            yield from wording.push(found)

    def _shadow_for(self, command: GitCommand) -> Shadow:
        tree = find_working_tree(command.folder)
        if tree is None:
            raise Unknown("part of the line runs outside the repository")
        if self._shadow is None:
            self._shadow = self._stack.enter_context(shadow_of(tree, self._deadline))
        if tree != self._shadow.tree:
            raise Unknown("the line works in several repositories")
        return self._shadow
