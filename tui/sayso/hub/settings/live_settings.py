"""The config and the rules in force, kept in step with their files."""

from collections.abc import Callable

from sayso.config import config_file
from sayso.config.schema import Config
from sayso.core.board import Board
from sayso.hub.settings.rulebook import Rulebook
from sayso.system.changes import Changes, Published


class LiveSettings:
    """`reload` runs at each poll, and before anything is decided."""

    def __init__(
        self, changes: Changes, board: Board, rulebook: Rulebook, notify: Callable[[str], None]
    ) -> None:
        self._board = board
        self._rulebook = rulebook
        self._notify = notify
        self._file = config_file.watch()
        self.config = Published(changes, self._file.value)

    def reload(self) -> None:
        self._rulebook.reload()
        self.reload_config()

    def reload_config(self) -> Config:
        if self._file.refresh():
            before = self.config.value
            self.config.value = self._file.value
            if self._file.error:
                self._notify(self._file.error)
            # Only a change, so that `--wait` stands until the user edits the wait.
            if self.config.value.wait != before.wait:
                self._board.set_wait(self.config.value.wait)
        return self.config.value
